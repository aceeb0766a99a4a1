import type { OverlayFile } from '../agent/overlay.js';
import { UsageError } from '../source/errors.js';
import type { KeyPath } from '../source/location.js';
import { type Arrival, Installs } from './arrival.js';
import { guestProgram, type MockContext, type MockPart, PUBLIC_HOME } from './part.js';
import type { MocksSpec } from './schema.js';

const CALLS = `${PUBLIC_HOME}/calls`;
const CALL_MARK = '\x1ecall';

/** `mocked` is what the other mocks offer to install. */
export async function commandMocks(
  commands: MocksSpec['commands'] = {},
  context: MockContext,
  mocked: Installs['mocked'],
): Promise<MockPart & { sought: string[] }> {
  const programs: Record<string, Arrival & { script: string }> = {};
  let installs: Installs | undefined;
  const files: OverlayFile[] = [
    { path: `${PUBLIC_HOME}/commands.json`, content: JSON.stringify(Object.keys(commands)) },
    // Any user may add a call. Only root reads them, since arguments may be secret.
    { path: CALLS, content: '', mode: 0o622 },
  ];
  for (const [index, [name, given]] of Object.entries(commands).entries()) {
    const folder = `${PUBLIC_HOME}/command-${index}`;
    const script = `${folder}/${name.replace(/^.*\//, '')}`;
    const spec = typeof given === 'string' ? { script: given } : given;
    installs ??= new Installs(context.userData, mocked);
    const arrival = spec.comes_with ? installs.given(spec.comes_with) : installs.arrivalOf(name);
    if (!arrival) {
      const location = context.locate('commands', name, 'comes_with');
      throw new UsageError(`no mock covers ${spec.comes_with}, so it cannot bring ${name}`, { location });
    }
    programs[name] = { ...arrival, script: recorder(name, script) };
    if (spec.script) {
      await addScript(spec.script, script, ['commands', name], context);
    } else {
      const streams = (['stdout', 'stderr'] as const).map((stream) => ({
        path: `${script}.${stream}`,
        content: (spec[stream] ?? '').replace(/(?<=[^\n])$/, '\n'),
      }));
      files.push(...streams, { path: script, content: fixedOutcome(spec.exit ?? 0), mode: 0o755 });
    }
  }
  const sought = Object.keys(programs).filter((name) => programs[name]?.isSought);
  return { files: [...files, guestProgram('arrive')], settings: { programs }, sought };
}

async function addScript(given: string, path: string, keys: KeyPath, { fixtures, locate }: MockContext): Promise<void> {
  const location = locate(...keys);
  const { isFolder, start } = await fixtures.add(given, keys, path);
  if (isFolder) throw new UsageError(`${given} is a folder, and a command's mock is a program`, { location });
  if (/^#!.*\r\n/.test(start))
    throw new UsageError(`${given} has Windows line ends, so it cannot run`, { location, fix: 'save it with LF' });
}

/**
 * guest/probes/mocks/mock_calls.py reads what this writes. A unit that has /var read-only can still write to a pipe
 * there, which the stand-in empties into the file. The schema allows only plain words in a name.
 */
function recorder(name: string, script: string): string {
  return `#!/bin/sh
# A mock of bootcheck's.
bootcheck_calls=${CALLS}; test -w $bootcheck_calls || bootcheck_calls=$bootcheck_calls.pipe
{ printf '%s\\0' '${CALL_MARK}' ${name} "$(id -u)" "$@" >>$bootcheck_calls; } 2>/dev/null
exec ${script} "$@"
`;
}

/** It reads its input only when told to: one that is unread fails the writer, but it may be the calling script. */
function fixedOutcome(exit: number): string {
  return `#!/bin/sh
for word; do case $word in - | *=- | *stdin*) cat >/dev/null ;; esac; done
cat "$0.stdout"
cat "$0.stderr" >&2
exit ${exit}
`;
}
