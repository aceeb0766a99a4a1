// The ways in which a driver loses its guest for a while, or for good.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { NoAnswerError } from '../../harness/agent/ask.js';
import { collectLogs } from '../../harness/boot/logs.js';
import { observeBoot } from '../../harness/boot/observe.js';
import { UnreachableError } from '../../harness/drivers/driver.js';
import { brief, expectationOf, factsWith, userDataOf } from './support.js';

vi.mock('node:timers/promises', () => ({ setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const ended = async () => [{ value: { state: 'ended', facts: factsWith(), clock: 0, now: 0 } }];
const failing = (error) => () => Promise.reject(error);
const unreachable = (reason) => failing(new UnreachableError(`the guest is ${reason}`, reason));
const hanging = (_, { signal, onEvent }) => {
  onEvent({ step: null, command: 'runcmd: reboot' });
  return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
};

/** Its last answer repeats. */
function guestThat(answers, { states = ['running'], pull = unreachable('not-running') } = {}) {
  const next = (list) => (list.length > 1 ? list.shift() : list[0]);
  const ask = vi.fn((...args) => next(answers)(...args));
  return {
    name: 'guest',
    kind: 'vm',
    ask,
    exec: unreachable('not-ready'),
    driver: { state: async () => next(states), pull },
  };
}

async function observe(guest, text = '#cloud-config\nlocale: C\n', more = {}) {
  const verdict = observeBoot(guest, expectationOf(await userDataOf(text), more));
  verdict.catch(() => {});
  await vi.runAllTimersAsync();
  return verdict;
}

test('a late login, a hanging exec and a guest that looks stopped for a moment are ridden out', async () => {
  const answers = [
    unreachable('not-ready'),
    hanging,
    failing(new NoAnswerError('exit 255')),
    unreachable('not-running'),
    ended,
  ];
  const onProgress = vi.fn();
  const verdict = await observe(
    guestThat(answers, { states: ['running', 'running', 'stopped', 'stopped'] }),
    undefined,
    { onProgress },
  );
  expect(verdict).toMatchObject({ findings: [], settled: true });
  expect(onProgress.mock.calls).toEqual([[{ type: 'status', text: 'runcmd: reboot' }]]);
});

test('a guest that is handed over after the deadline is still asked', async () => {
  const verdict = await observe(guestThat([ended]), undefined, { startedAt: performance.now() - 600_000 });
  expect(verdict).toMatchObject({ findings: [], settled: true });
});

test("a lock-out is the user-data's fault, and final", async () => {
  const guest = guestThat([unreachable('locked-out')]);
  const { findings, settled } = await observe(
    guest,
    '#cloud-config\nruncmd:\n  - ufw allow 80\n  - ufw --force enable\n',
  );
  expect([settled, ...brief(findings)]).toEqual([false, 'error locked-out:4']);
  expect(guest.ask).toHaveBeenCalledOnce();
});

test('a VM that is off cannot be judged, and says so', async () => {
  const guest = guestThat([unreachable('not-running')], { states: ['stopped'] });
  const { findings } = await observe(guest, '#cloud-config\npower_state: {mode: poweroff}\n');
  expect(findings).toMatchObject([
    { rule: 'guest-powered-off', fault: 'machine', line: 2, message: expect.stringContaining('cannot read the logs') },
  ]);
});

test.each([
  ['#cloud-config\nlocale: C\n', 'machine boot-timeout'],
  ['#cloud-config\nbootcmd: [sleep 1000]\n', 'error boot-timeout:2'],
])('a guest that never answers, with %j', async (text, finding) => {
  expect(brief((await observe(guestThat([unreachable('not-ready')]), text)).findings)).toEqual([finding]);
});

test('a guest that was removed is an error of the machine', async () => {
  await expect(observe(guestThat([unreachable('not-running')], { states: ['missing'] }))).rejects.toThrow(
    'was removed',
  );
});

test('an interruption ends the wait', async () => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error('interrupted')), 1000);
  await expect(observe(guestThat([hanging]), undefined, { signal: controller.signal })).rejects.toThrow('interrupted');
});

test('logs are pulled where the agent cannot run, and a long one says where it was cut', async () => {
  const pull = async (_, path, most) => (path.endsWith('output.log') ? Buffer.alloc(most, 'ninechars\n') : undefined);
  const { files, problems } = await collectLogs(guestThat([failing(new NoAnswerError('no Python'))], { pull }));
  expect(files['cloud-init-output.log'].slice(-80)).toMatch(
    /\nninechars\n\[bootcheck: cut here, at byte 4194300: .*\]\n$/,
  );
  expect(problems).toEqual([
    'cloud-init.log, status.json could not be fetched: the guest has none',
    'journal.log could not be fetched: no Python',
  ]);
});

test('a guest cannot choose the names of the files that are saved', async () => {
  const { files } = await collectLogs(guestThat([async () => [{ value: { '../escape': 'x', 'journal.log': 'y' } }]]));
  expect(files).toEqual({ 'journal.log': 'y' });
});
