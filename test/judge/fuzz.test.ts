// A guest is untrusted: whatever its logs, status and trace say, the host comes to a verdict.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readBoots } from '../../harness/judge/history/log.js';
import { readStatus } from '../../harness/judge/history/status.js';
import { blameDownloads, mirrorFollowUp } from '../../harness/judge/lacks/mirror.js';
import { readTrace } from '../../harness/trace/records.js';
import { judgeFacts, type Situation, userDataOf } from '../support/boot/judging.js';
import { fuzzing } from '../support/fuzz.js';
import { banner, inModule, logOf } from './logs.js';

const LONG_MS = 3_600_000;
const RUNCMD = '#!/bin/sh\nf() { a && b; }\nfor i in 1; do f; done\n/a.sh\nreboot\nc\n';
const CALLED = '#!/bin/sh\nif a; then b; fi\n/a.sh\nexit $?\n';
const userData = await userDataOf(
  `## template: jinja
#cloud-config
packages: [a]
apt: {sources: {a: {source: b}}}
write_files: [{path: /a.sh, owner: a, content: ${JSON.stringify(CALLED)}}]
runcmd: ${JSON.stringify([...RUNCMD.split('\n').slice(1, -2), '{{ c }}'])}
`,
);

/** What the judge's patterns look for, whole and cut short. */
const PHRASES = [
  'Failed at merging in cloud config part ',
  'Failed loading yaml blob. Invalid format at line 99999999999999999999 column 1: ',
  'Ignoring jinja template for a: on line 0 ',
  "Could not render jinja template variables in file 'a': 'b', ",
  'Running module write_files (x) failed',
  'Running module package_update_upgrade_install ',
  'Failed calling handler ',
  'Failed to install the following packages: ',
  'Failed to run module scripts_user ',
  'cloud-config failed schema validation',
  'Deprecated cloud-config provided: ',
  'failed stage ',
  'start: a/config-mounts: ',
  'start: a/config-package_update_upgrade_install: ',
  'finish: init-local: ',
  "Cloud-init v. 1 running 'init-local'",
  "Running command ['/var/lib/cloud/",
  "Command: ['/var/lib/cloud/a/runcmd']\nExit code: 1\nReason: ",
  'Unexpected error while running command.\nCommand: a\nExit code: 1\nReason: a\nStdout: ',
  '\nTraceback (most recent call last):\n',
  'Errors were encountered while processing:\n',
  'E: Unable to locate package ',
  "Configuration file '",
  'curl: (6) Could not resolve host ',
  '/a.sh: 2: syntax error',
  '/a.sh: line 0: ',
  'No space left on device',
  '/usr/bin/python3 /usr/bin/cloud-init ',
  'sh /var/lib/cloud/scripts',
  'systemctl ',
  "KeyError: '",
  " (<module '",
  ' in <frame at ',
  "['a', ",
  '/proc/sys/',
  '`curl ',
  ': /',
  '1: ',
  '__proto__',
  ...' \n\r\'"([{/.a1\\'.split(''),
];
const piece = fc.oneof(
  { arbitrary: fc.constantFrom(...PHRASES), weight: 8 },
  fc.string({ unit: 'binary' }),
  fc
    .tuple(fc.constantFrom(...PHRASES), fc.integer({ min: 2, max: 2000 }))
    .map(([phrase, times]) => phrase.repeat(times)),
);
const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
const short = text.map((said) => said.slice(0, 3000));
const number = fc.oneof(fc.integer({ min: -1, max: 200 }), fc.double({ noNaN: true, min: 0, max: 1e10 }));

/** Mostly as given, and now and then with a field of another type. */
const spoilt = <T extends object>(sound: fc.Arbitrary<T>) =>
  fc.tuple(sound, fc.nat(60), fc.jsonValue({ maxDepth: 1 })).map(([fields, index, value]) => {
    const key = Object.keys(fields)[index];
    return JSON.stringify(key ? { ...fields, [key]: value } : fields);
  });

const SAVED = '/var/lib/cloud/instance/scripts/runcmd';

function scriptStart(id: number, code: string, path = SAVED) {
  const start = { event: 'start', time: 5, id, parent: 0, pid: id, name: path, script: path, args: ['sh'], textId: id };
  return [{ event: 'text', id, code }, start];
}

function programStart(id: number, line: number, ...args: string[]) {
  return { event: 'start', time: 5, id, parent: 1, pid: id, line, args };
}

/** Few ids, so that records refer to each other, and to themselves. */
const id = fc.integer({ min: 0, max: 8 });
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });
const common = { time: fc.oneof({ arbitrary: number, weight: 20 }, fc.constant(1e308)), id, line: maybe(id) };
const traceRecord = fc.oneof(
  fc.record({
    ...common,
    event: fc.constant('start'),
    parent: fc.oneof(fc.constant(1), id),
    pid: id,
    args: maybe(fc.array(fc.oneof(fc.constantFrom('a', 'b', 'c', '/a.sh', 'reboot', '...'), short), { maxLength: 2 })),
    script: maybe(fc.constant('/a.sh')),
    unit: maybe(short),
    textId: maybe(fc.constantFrom(1, 9)),
  }),
  fc.record({
    ...common,
    event: fc.constant('end'),
    status: fc.constantFrom(0, 1, 2, 143, -1, 1.5),
    signal: maybe(id),
    output: short,
  }),
  fc.record({
    ...common,
    event: fc.constantFrom('print', 'xtrace', 'complaint', 'blind', 'read', 'lost', 'full'),
    parent: id,
    path: maybe(short),
    textId: fc.constantFrom(1, 9),
    reason: short,
    output: short,
  }),
);
const trace = fc
  .tuple(
    fc.oneof(fc.constant(RUNCMD), fc.constant(RUNCMD), text),
    fc.array(spoilt(traceRecord), { maxLength: 30, size: 'max' }),
  )
  .map(([code, records]) =>
    [
      ...[{ event: 'text', id: 9, code: CALLED }, ...scriptStart(1, code)].map((it) => JSON.stringify(it)),
      ...records,
    ].join('\n'),
  );
const record = fc
  .tuple(fc.constantFrom('DEBUG', 'WARNING', 'ERROR', 'DEPRECATED'), text)
  .map((words) => words.join(' '));
const log = fc
  .record({ early: fc.array(record, { maxLength: 2 }), late: fc.array(record) })
  .map((parts) => logOf(parts));
const error = fc.oneof(
  text,
  text.map((said) => `('write_files', KeyError('${said}'))`),
);
const status = spoilt(
  fc.record({
    status: fc.constantFrom('done', 'error', 'disabled'),
    datasource: fc.constant('nocloud'),
    errors: fc.array(error, { maxLength: 3 }),
    recoverable_errors: fc.dictionary(
      fc.constantFrom('WARNING', 'DEPRECATED', '__proto__'),
      fc.array(text, { maxLength: 3 }),
    ),
  }),
);
const few = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 3 });
const pid = fc.nat(3);
const situation = fc.record({
  ending: fc.constantFrom('ended', 'timed-out', 'powered-off', 'locked-out', 'no-python'),
  now: number,
  shutdownIn: fc.option(number, { nil: undefined }),
  expectation: fc.record({ budgetMs: fc.constant(1000) }),
  facts: fc.record({
    log,
    status,
    trace,
    output: text,
    hookErrors: text,
    fullDisks: fc.array(text, { maxLength: 1 }),
    units: few(
      fc.record({
        name: text,
        state: fc.constantFrom('failed', 'restarting', 'unfinished', 'recovered', 'ended'),
        failedAt: number,
        installedAt: number,
        journal: text,
      }),
    ),
    jobs: few(fc.record({ unit: text, type: text, state: fc.constant('running') })),
    processes: few(fc.record({ pid, parent: pid, command: text })),
  }),
});

function expectVerdict(seen: Situation) {
  const { findings, timeline } = judgeFacts(userData, seen);
  mirrorFollowUp(findings, userData);
  for (const { message, line = 1 } of blameDownloads(findings, { reachable: false, said: '', nearest: {} }, userData)) {
    expect(message).not.toBe('');
    expect(line).toBeOneOf([1, 2, 3, 4, 5, 6]);
  }
  expect(timeline.filter(({ start, seconds, exit = 0 }) => !Number.isFinite(start + seconds) || exit % 1)).toEqual([]);
  if (seen.ending && seen.ending !== 'ended') expect(findings).not.toEqual([]);
}

test('whatever a guest sends gives a verdict', { timeout: LONG_MS }, () => {
  fc.assert(fc.property(situation, expectVerdict), fuzzing(300));
});

test('every record of a log is in one boot, in order', { timeout: LONG_MS }, () => {
  const line = fc.oneof(
    fc.constantFrom(banner('init-local'), ...inModule('a')),
    fc.string().map((said) => `INFO ${said}`),
  );
  const keepsAll = fc.property(fc.array(line), (late) => {
    const records = readBoots(logOf({ late })).flatMap((boot) => boot.records);
    expect(records.slice(3).map(({ level, text }) => `${level} ${text}`)).toEqual(late);
  });
  fc.assert(keepsAll, fuzzing(200));
});

test('lines that are no records leave the others as they are', { timeout: LONG_MS }, () => {
  const skipsNoise = fc.property(trace, fc.oneof(fc.json(), fc.string()), (records, noise) => {
    expect(
      readTrace(
        records.replaceAll('\n', () => `\n${noise}\n`),
        0,
      ),
    ).toEqual(readTrace(records, 0));
  });
  fc.assert(skipsNoise, fuzzing(50));
});

test('a status has its types, or is not read', { timeout: LONG_MS }, () => {
  const isTyped = fc.property(fc.oneof(status, fc.json(), text), (json) => {
    const { errors = [], recoverable_errors = {}, status: state = '' } = readStatus(json) ?? {};
    for (const said of [state, ...errors, ...Object.values(recoverable_errors).flat()])
      expect(said).toBeTypeOf('string');
  });
  fc.assert(isTyped, fuzzing(200));
});

describe('a flood gives a verdict', () => {
  const fill = (unit: string, bytes: number) => unit.repeat(Math.ceil(bytes / unit.length));
  const lines = (...records: object[]) => `${records.map((fields) => JSON.stringify(fields)).join('\n')}\n`;
  const ended = (id: number, output = '', status = 1) => ({ event: 'end', time: 6, id, status, output });

  test.each(PHRASES)('of %j, as one line and as many', (phrase) => {
    for (const said of [fill(phrase, 300_000), fill(`${fill(phrase, 2900)}\n`, 300_000)]) {
      const most = said.slice(0, 3000);
      const late = [
        `WARNING ${said}`,
        `DEPRECATED ${said}`,
        ...inModule('package_update_upgrade_install', `ERROR ${said}`),
      ];
      const facts = {
        log: logOf({ late }),
        status: JSON.stringify({ status: 'error', errors: [said] }),
        output: said,
        trace: lines(
          ...scriptStart(1, RUNCMD),
          programStart(2, 4, '/a.sh', most),
          ended(2, most),
          { event: 'complaint', time: 6, id: 3, parent: 1, line: 6, output: most },
          ended(1, most),
          ...scriptStart(4, RUNCMD, most),
          ...scriptStart(5, said.slice(0, 20_000)),
          ended(5, most),
        ),
        units: [{ name: said, state: 'failed', failedAt: 9, installedAt: 9, journal: said }],
        jobs: [{ unit: said, type: '', state: 'running' }],
        processes: [{ pid: 2, parent: 1, command: said }],
      };
      expectVerdict({ ending: 'timed-out', facts });
    }
  });

  test.each([
    ['boots', banner('init-local')],
    ['steps that never began', 'DEBUG finish: a/config-b: over'],
    ['steps that never end', 'DEBUG start: a/config-b: begun'],
    ['failures of modules', 'DEBUG start: a/config-b: begun', 'WARNING Running module c (x) failed'],
    ['failures of scripts', "DEBUG Command: ['/var/lib/cloud/a/runcmd']\nExit code: 1\nReason: -"],
    ['scripts', "DEBUG Running command ['/var/lib/cloud/a/runcmd']"],
  ])('of %s in the log', (_, ...records) => {
    const late = Array.from({ length: 30_000 }, (_, index) => records[index % records.length]);
    expectVerdict({
      facts: {
        log: logOf({ late }),
        output: fill('a\n', 500_000),
        trace: Array.from({ length: 20_000 }, (_, id) => lines(...scriptStart(id + 1, ''))).join(''),
      },
    });
  });

  test.each([
    ['commands', 'a\n'],
    ['groups', '{ a; }\n'],
    ['loops', 'while a; do sleep 1; done\n'],
    ['calls', '/a.sh\n'],
    ['functions', 'f() { curl; }\nf\n'],
    [
      'functions that each call the last twice',
      `${Array.from({ length: 40 }, (_, n) => `f${n + 1}() { a; f${n}; f${n}; }\n`).join('')}f40\n`,
    ],
    ['open substitutions', '$('],
  ])('of %s in the trace', { timeout: 300_000 }, (_, code) => {
    const programs = Array.from({ length: 5000 }, (_, index) =>
      lines(programStart(index + 2, index + 1, ['a', '/a.sh', 'curl'][index % 3]), ended(index + 2, '', index % 2)),
    );
    expectVerdict({
      facts: { trace: lines(...scriptStart(1, fill(code, 40_000))) + programs.join('') + lines(ended(1)) },
    });
  });

  test('of processes within processes', () => {
    const starts = Array.from({ length: 50_000 }, (_, index) =>
      lines({ ...programStart(index + 2, 1), args: undefined, parent: index + 1 }),
    );
    expectVerdict({ ending: 'timed-out', facts: { trace: lines(...scriptStart(1, RUNCMD)) + starts.join('') } });
  });
});
