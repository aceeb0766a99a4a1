import * as z from 'zod';
import { formatDuration, parseDuration } from '../../source/duration.js';
import { excerpt } from '../../source/excerpts.js';
import { defineKind, duration } from '../kind.js';
import { compare, compareText } from '../matching/match.js';
import { numberMatcher, textMatcher } from '../matching/matcher.js';
import { runProgram } from '../probes.js';

const EXPECTED = 'expected a shell command or a list of arguments; quote true, false, numbers and anything with ": "';
const CHANGES_ACCOUNTS_OR_MOUNTS =
  /\b((user|group)(add|mod|del)|(add|del)(user|group)|(ch|g)passwd|chage|chsh|install|upgrade)\b|(?<!getent |\/)\bpasswd\b|\bu?mount +[^|\s]/;

export const command = defineKind({
  keys: {
    command: z
      .union([z.string().regex(/\S/, EXPECTED), z.array(z.string()).min(1, EXPECTED)], { error: EXPECTED })
      .describe(
        "Text for /bin/sh, or a list of arguments for no shell. It runs in its user's home folder, with no login profile and no input.",
      ),
    user: z.string().min(1).optional().describe('Run it as this user, not root.'),
    env: z.record(z.string(), z.string()).optional(),
    timeout: duration.optional().describe('30s by default.'),
  },
  asserts: { exit: numberMatcher.describe('0 unless given.'), stdout: textMatcher, stderr: textMatcher },
  acts: true,
  label: ({ command }) => [command].flat().join(' '),
  ask: ({ command, user, env, timeout }, isStep) => [
    runProgram(shellArgv(command), {
      user,
      env,
      work: parseDuration(timeout ?? ''),
      acts: true,
      hidesLogin: !isStep && onlyLooks(command),
    }),
  ],
  judge(check, [facts]) {
    if (!facts) return [{ message: `there is no user ${check.user} to run it as` }];
    const printed = (['stdout', 'stderr'] as const)
      .filter((stream) => facts[stream].text.trim())
      .map((stream) => `${stream}: ${excerpt(facts[stream].text, 'last').replaceAll('\n', '\n        ')}`)
      .join('\n');
    if (facts.exit === null) {
      const limit = formatDuration(facts.seconds * 1000);
      const fix = 'If it needs longer, give the check a timeout.';
      return [{ message: `expected it to finish in ${limit}, but it did not`, evidence: printed, fix }];
    }
    const wrongExit = compare('exit', facts.exit, check.exit ?? 0);
    if (wrongExit.length > 0) return wrongExit.map((failure) => ({ ...failure, evidence: printed }));
    return [...compareText('stdout', facts.stdout, check.stdout), ...compareText('stderr', facts.stderr, check.stderr)];
  },
});

/** Where the added login is hidden, the accounts cannot be changed, and a mount does not last. */
function onlyLooks(command: string | readonly string[]): boolean {
  return !CHANGES_ACCOUNTS_OR_MOUNTS.test([command].flat().join(' '));
}

/** A list too goes through the shell's `exec`, so that a missing program is exit 127 in both forms. */
export function shellArgv(command: string | readonly string[]): string[] {
  return ['/bin/sh', '-c', ...(typeof command === 'string' ? [command] : ['exec "$@"', 'sh', ...command])];
}
