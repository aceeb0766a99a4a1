// The command line as a process: its signals, its streams and its exit code.
import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';
import { createContext } from './context.js';
import { runCommandLine } from './program.js';

// npm passes on a terminal's Ctrl-C, which so arrives twice.
const SAME_SIGNAL_MS = 1000;

// CI systems hand on an unset input as an empty variable.
for (const [name, value] of Object.entries(process.env))
  if (name.startsWith('BOOTCHECK_') && !value) delete process.env[name];

const interruption = new AbortController();
setMaxListeners(0, interruption.signal);
const context = createContext(process.env, interruption.signal);
let ended: { code: number; at: number } | undefined;

for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(name, () => {
    // The reaper removes what a second signal leaves.
    if (ended && performance.now() - ended.at > SAME_SIGNAL_MS) process.exit(ended.code);
    if (ended) return;
    ended = { code: 128 + constants.signals[name], at: performance.now() };
    context.progress(`${name}: cleaning up`);
    interruption.abort();
  });
}
// A closed pipe or terminal must not cut the clean-up short.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE' || ended) return;
  context.progress(`error: cannot write the output: ${error.message}`);
  process.once('exit', () => {
    process.exitCode = 3;
  });
});

export async function main(): Promise<void> {
  const code = await runCommandLine(process.argv.slice(2), context);
  process.exitCode = ended?.code ?? code;
}
