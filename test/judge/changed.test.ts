// What no guest of the sandbox can be made to do: each test changes a part of a real boot's evidence.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { excuseFindings } from '../../harness/results/blame.js';
import { sha256 } from '../../harness/source/sha256.js';
import { brief, userDataOf } from '../support/boot/judging.js';
import {
  addRecords,
  BEFORE_USER_DATA,
  BETWEEN_MODULES,
  type Change,
  changeStatus,
  FIXTURES,
  inModule,
  replayBoot,
} from './replay.js';

const verdictOf = async (name: string, change?: Change) => brief((await replayBoot(name, change)).findings);

function lineOf(name: string, words: string) {
  const lines = readFileSync(join(FIXTURES, name, 'user-data'), 'utf8').split('\n');
  return lines.findIndex((line) => line.includes(words)) + 1;
}

function failUnit(boot, name: string, { isNew = false } = {}) {
  const installedAt = isNew ? boot.now : 0;
  boot.facts.units.push({ name, state: 'failed', failedAt: boot.now, installedAt, journal: 'it failed' });
}

test("the warnings and failed units of Ubuntu's stock image are notes", async () => {
  const rename = 'WARNING Failed to rename devices: duplicate mac found';
  const before = await replayBoot('sound');
  const { findings, background, isUp } = await replayBoot('sound', (boot) => {
    addRecords(boot, BEFORE_USER_DATA, rename, 'DEPRECATED The system key is deprecated in 24.1');
    addRecords(boot, inModule('resizefs'), 'WARNING Failed to resize');
    addRecords(boot, BETWEEN_MODULES, rename);
    for (const name of ['systemd-remount-fs', 'snapd.seeded', 'ssh']) failUnit(boot, `${name}.service`);
    failUnit(boot, 'apparmor.service', { isNew: true });
  });
  expect({ findings, isUp }).toEqual({ findings: [], isUp: true });
  expect(background.length - before.background.length).toBe(7);
});

test.each([
  ['sl.service', {}, `error unit-failed:${lineOf('sound', 'packages:')}`],
  ['snapd.socket', {}, `error unit-failed:${lineOf('sound', 'snapd.socket')}`],
  ['postfix@-.service', { isNew: true }, 'warning unit-failed'],
])('the config has a hand in a failed %s', async (name, age, finding) => {
  expect(await verdictOf('sound', (boot) => failUnit(boot, name, age))).toEqual([finding]);
});

test.each([
  ['vm', 'error module-warning:3'],
  ['container', 'machine needs-vm:3'],
] as const)('a disk that does not grow in a %s', async (kind, finding) => {
  const change: Change = (boot) => {
    boot.kind = kind;
    addRecords(boot, inModule('growpart'), 'WARNING Failed to resize');
  };
  expect(await verdictOf('sound', change)).toEqual([finding]);
});

test.each([
  [BETWEEN_MODULES, 'WARNING Something that no one has seen before', 'error cloud-init-warning'],
  [
    BEFORE_USER_DATA,
    'ERROR failed stage init-local\nTraceback (most recent call last):\n  File "x"\nOSError: broken',
    'machine cloud-init-error',
  ],
])('after %j, the record %j', async (place, record, finding) => {
  expect(await verdictOf('sound', (boot) => addRecords(boot, place, record))).toEqual([finding]);
});

test("a signal that no script can have sent is the machine's fault", async () => {
  const signal = 'INFO Received signal SIGTERM resulting in exit. Cause:';
  const change: Change = (boot) => addRecords(boot, 'finish: modules-final: ', signal);
  expect(await verdictOf('no-scripts', change)).toEqual(['machine cloud-init-died']);
});

test('a warning that the harness causes is left out', async () => {
  const change: Change = (boot, { noise }) => {
    addRecords(boot, BETWEEN_MODULES, 'WARNING no primary interface');
    noise.push(/no primary/);
  };
  expect(await verdictOf('sound', change)).toEqual([]);
});

test.each([
  'ERROR Cloud-init 24.4 received SIGTERM, exiting...',
  'ERROR   Filename: /usr/lib/a.py\n  Function: _fire_reboot',
])('what follows the signal of a reboot is left out, where another version logs it as %j', async (signal) => {
  const change: Change = (boot) =>
    addRecords(boot, 'Rebooting after upgrade', signal, 'ERROR failed stage modules-final');
  expect(await verdictOf('package-reboot', change)).toEqual([]);
});

test('the status stands in for a log that is gone', async () => {
  const { findings } = await replayBoot('modules', (boot) => {
    boot.facts.log = '';
    changeStatus(boot, { recoverable_errors: { WARNING: ['It is odd'] } });
  });
  expect(findings).toContainEqual(expect.objectContaining({ message: 'cloud-init warned: It is odd' }));
  expect(findings.find(({ line }) => line === lineOf('modules', 'timezone:')).message).toMatch(
    /^cloud-init's timezone module failed: Invalid timezone Mars\/Olympus/,
  );
});

test.each([
  ["KeyError: 'path'", 'it looked for the key `path`, which is missing'],
  [`KeyError: "getpwnam(): name not found: 'app'"`, "getpwnam(): name not found: 'app'"],
])('%s reads as a sentence, from the log and from the status', async (exception, words) => {
  const failed = "Running module locale (<module 'cc_locale'>) failed";
  const traceback = `DEBUG ${failed}\nTraceback (most recent call last):\n  File "x"\n${exception}`;
  const changes: Change[] = [
    (boot) => addRecords(boot, inModule('locale'), `WARNING ${failed}`, traceback),
    (boot) => changeStatus(boot, { status: 'error', errors: [`('locale', ${exception.replace(': ', '(')}))`] }),
  ];
  for (const change of changes) {
    const { findings } = await replayBoot('sound', change);
    expect(findings).toMatchObject([{ rule: 'module-failed', message: `cloud-init's locale module failed: ${words}` }]);
  }
});

test.each([
  [[], 'machine user-data-changed'],
  [['DEBUG restored from cache: DataSourceNoCloud'], 'machine image-not-generalised'],
])('other bytes in the guest, after %j', async (records, finding) => {
  const { findings, isUp } = await replayBoot('no-scripts', (boot) => {
    boot.facts.userDataHash = sha256('old');
    addRecords(boot, BEFORE_USER_DATA, ...records);
  });
  expect([isUp, ...brief(findings)]).toEqual([false, finding]);
});

const withBudget = (name: string, budget: number) =>
  replayBoot(name, (_, { plan }) => Object.assign(plan.scenario.settings, { budget }));
const endOf = (timeline) => Math.max(...timeline.map(({ start, seconds }) => start + seconds));

test('a slow bootstrap names what to move into the image', async () => {
  const tookMs = 1000 * endOf((await replayBoot('sound')).timeline);
  expect((await withBudget('sound', tookMs - 1)).findings).toMatchObject([
    { rule: 'over-budget', line: lineOf('sound', 'packages:'), fix: expect.stringContaining('move the packages') },
  ]);
  expect((await withBudget('sound', tookMs + 1)).findings).toEqual([]);
});

test('firmware, the kernel and the time between two boots are no part of the bootstrap', async () => {
  const { timeline, clock } = await replayBoot('package-reboot');
  expect(new Set(timeline.map(({ boot }) => boot))).toEqual(new Set([1, 2]));
  let now: number;
  const slow = await replayBoot('package-reboot', (boot) => {
    now = boot.now;
    // The guest is launched an hour earlier, and takes a day to come back.
    const { log, trace } = boot.facts;
    const second = log.lastIndexOf('\n', log.lastIndexOf(BEFORE_USER_DATA));
    const nextDay = (day: string) => new Date(Date.parse(day) + 86_400_000).toISOString().slice(0, 10);
    const back = Date.parse(`${log.slice(second + 1, second + 20)}Z`) / 1000;
    boot.since -= 3600;
    boot.now += 86_400;
    boot.facts.log = log.slice(0, second) + log.slice(second).replace(/^\d{4}-\d\d-\d\d/gm, nextDay);
    boot.facts.trace = trace.replace(/(?<="time":)[\d.]+/g, (time) => String(+time + (+time >= back ? 86_400 : 0)));
  });
  expect(endOf(slow.timeline)).toBeCloseTo(endOf(timeline), 1);
  // Samples of readiness are timed on this clock.
  expect(slow.clock(now + 86_400)).toBeCloseTo(clock(now), 1);
  expect(clock(now)).toBeGreaterThanOrEqual(endOf(timeline));
});

const loseMirror: Change = (boot) => Object.assign(boot.mirror, { reachable: false });

test("without the image's mirror, a missing package and what misses its files are the machine's fault", async () => {
  const verdict = brief(excuseFindings((await replayBoot('modules', loseMirror)).findings));
  expect(verdict).toEqual(
    expect.arrayContaining([
      'machine mirror-unreachable',
      `machine package-not-found:${lineOf('modules', 'coreutilz')}`,
      `machine command-failed:${lineOf('modules', 'cp /opt/seed/app.conf')}`,
      `error module-failed:${lineOf('modules', 'timezone:')}`,
    ]),
  );
});

test('a config that sets its own proxy has no such excuse', async () => {
  const text = readFileSync(join(FIXTURES, 'modules/user-data'), 'utf8');
  const { config } = await userDataOf(`${text}apt: {proxy: "http://proxy.invalid"}\n`);
  const change: Change = (boot, rest) => {
    loseMirror(boot, rest);
    rest.plan.content.userData.config = config;
  };
  expect(await verdictOf('modules', change)).toEqual(await verdictOf('modules'));
});

test.each([
  [{ keys: ['runcmd'], files: [] }, 0, 0],
  [{ keys: ['random_seed'], files: [] }, 1, 0],
  [null, 1, 1],
])("with an #include, a module's warning is the user's by the merged config %j", async (merged, warnings, doubts) => {
  const { findings, notes } = await replayBoot('sound', (boot, { plan }) => {
    plan.content.userData.incomplete = true;
    boot.facts.merged = merged;
    addRecords(boot, inModule('seed_random'), 'WARNING No seed');
  });
  expect(findings.filter(({ message }) => message.includes('No seed'))).toHaveLength(warnings);
  expect(notes.filter((note) => note.includes('merged config was removed'))).toHaveLength(doubts);
});
