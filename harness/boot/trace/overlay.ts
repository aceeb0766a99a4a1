import { guestFile } from '../../agent/guest-files.js';
import { GUEST_HOME, hookFiles, type Overlay } from '../../agent/overlay.js';
import type { UserData } from '../../userdata/model.js';
import type { Script } from '../../userdata/scripts.js';
import { lastCommandOf } from './last-command.js';
import type { Mark } from './outline.js';
import { EXPRESSION, outlineOf, scriptsRun } from './scripts.js';

const TRACER_FILES = ['__init__.py', 'marks.py', 'output.py', 'run.py'].map((name) => `bootcheck_trace/${name}`);

export interface TraceOptions {
  /**
   * A guest program, as argv, that runs to its end as root just before `lastCommandOf(userData)`, while the script
   * waits. Its output is dropped, so it keeps what it finds in a file. Where it runs more than once, the last counts.
   */
  beforeLastCommand?: readonly string[];
}

/** Text, null for a jinja expression, or a mark. See guest/bootcheck_trace/marks.py. */
type Piece = string | null | { kind: Mark['kind']; top?: true; repeats?: true; pause?: true };

/** The hook that records each command of the user's scripts, with the plan of where their commands begin. */
export function traceOverlay(userData: UserData, { beforeLastCommand }: TraceOptions = {}): Overlay {
  const scripts = new Map<string, { shell?: string; variants: Piece[][][] }>();
  for (const branch of [userData, ...userData.otherBranches]) {
    const pause = beforeLastCommand && lastCommandOf(branch)?.mark;
    for (const script of scriptsRun(branch)) {
      const planned = scripts.get(script.name) ?? { shell: script.interpreter, variants: [] };
      if (outlineOf(script).marks.length > 0) planned.variants.push(linesOf(script, pause));
      scripts.set(script.name, planned);
    }
  }
  if (scripts.size === 0 && !userData.incomplete) return { files: [], notes: [] };
  const plan = JSON.stringify({ scripts: Object.fromEntries(scripts), pause: beforeLastCommand });
  return {
    files: [
      ...hookFiles('trace'),
      ...TRACER_FILES.map((path) => ({ path: `${GUEST_HOME}/${path}`, content: guestFile(path) })),
      { path: `${GUEST_HOME}/bootcheck_trace/plan.json`, content: plan, mode: 0o600 },
    ],
    notes: ["a hook in cloud-init traced the scripts' commands"],
  };
}

function linesOf(script: Script, pause: Mark | undefined): Piece[][] {
  let line: Piece[] = [];
  const lines = [line];
  let from = 0;
  const addTextUpTo = (end: number): void => {
    for (const [index, text] of script.code.slice(from, end).split('\n').entries()) {
      if (index > 0) {
        line = [];
        lines.push(line);
      }
      for (const piece of text.split(EXPRESSION))
        if (piece) line.push(script.jinja && EXPRESSION.test(piece) ? null : piece);
    }
    from = end;
  };
  for (const mark of outlineOf(script).marks) {
    addTextUpTo(mark.offset);
    line.push({
      kind: mark.kind,
      top: mark.top || undefined,
      repeats: mark.repeats || undefined,
      pause: mark === pause || undefined,
    });
  }
  addTextUpTo(script.code.length);
  return lines;
}
