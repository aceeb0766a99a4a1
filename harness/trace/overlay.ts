import { guestFile } from '../agent/guest-files.js';
import { GUEST_HOME, hookFiles, type Overlay } from '../agent/overlay.js';
import { PACKAGE_MANAGERS } from '../distros/distros.js';
import { WRAPPERS } from '../shell/programs.js';
import type { UserData } from '../userdata/model.js';
import { lastCommandOf } from './last-command.js';
import { scriptsRun, writtenLines } from './scripts.js';

const FOLLOWER_FILES =
  '__init__ __main__ follower output paths pause programs ptrace record refusals shells starts tree'
    .split(' ')
    .map((name) => `bootcheck_trace/${name}.py`);

/** Where cloud-init saves the scripts that it runs. That of `bootcmd` is a temporary file. */
const SAVED_SCRIPT = String.raw`/var/lib/cloud/(.*/)?(scripts|scripts/per-\w+|boothooks)/[^/]+|/\S*/tmp\w+\.sh`;

const TELLING_LINE = /^(?!#!).{6,200}$/;
/** Only with one of these is systemd followed too. */
const STARTS_A_UNIT = /\bExec(Start|Stop)\w*=|\bsystemd-run\b/;

export interface TraceOptions {
  /**
   * A guest program, as argv, that runs to its end as root just before `lastCommandOf(userData)`, while the script
   * waits. Its output is dropped, so it keeps what it finds in a file.
   */
  beforeLastCommand?: readonly string[];
}

/** The hook that has every process of the bootstrap followed. */
export function traceOverlay(userData: UserData, { beforeLastCommand }: TraceOptions = {}): Overlay {
  const hasScripts = [userData, ...userData.otherBranches].some((branch) => scriptsRun(branch).length > 0);
  const hasSteps = userData.scripts.some(({ kind }) => kind === 'step');
  if (!hasScripts && !hasSteps && !userData.incomplete) return { files: [], notes: [] };
  const moment = beforeLastCommand && lastCommandOf(userData)?.moment;
  const lines = writtenLines(userData);
  const plan = JSON.stringify({
    saved: SAVED_SCRIPT,
    // By these the follower knows a sourced file as the user's.
    lines: [...new Set(lines.map((line) => line.trim()).filter((line) => TELLING_LINE.test(line)))],
    unwatched: PACKAGE_MANAGERS.map(({ words }) => words.programs).join('|'),
    pause: moment && { ...moment, program: beforeLastCommand },
    unitWrappers: lines.some((line) => STARTS_A_UNIT.test(line)) ? [...WRAPPERS.keys(), 'su'] : undefined,
  });
  return {
    files: [
      ...hookFiles('trace'),
      ...FOLLOWER_FILES.map((path) => ({ path: `${GUEST_HOME}/${path}`, content: guestFile(path) })),
      { path: `${GUEST_HOME}/bootcheck_trace/plan.json`, content: plan, mode: 0o600, late: true },
    ],
    notes: ["cloud-init's processes were followed with ptrace"],
  };
}
