// The real probes, run by this machine's Python on files and servers that the tests make.
import { once } from 'node:events';
import { chmodSync, readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { createServer } from 'node:http';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { askThrough, NoAnswerError } from '../../harness/agent/ask.js';
import { runProgram as askProgram } from '../../harness/checks/probes.js';
import { runChecks } from '../../harness/checks/run.js';
import { checkSchema } from '../../harness/checks/schema.js';
import { runProgram } from '../../harness/host/program.js';
import { Pace } from '../../harness/host/time-policy.js';
import { folderWith } from '../support/files.js';

const askHere = askThrough(([program, ...args], options) => runProgram(program, args, options), new Pace());
const folder = folderWith({ 'index.html': '<h1>\nhello web-1\n</h1>\n', huge: '' });
const location = { file: 'scenario.yaml', line: 7 };

async function run(specs, { ask = askHere, signal = undefined, ...located } = {}) {
  const trips = [];
  const checks = specs.map((spec) => ({ check: checkSchema.parse(spec), location, ...located }));
  const counting = (questions, options) => {
    trips.push(questions.length);
    return ask(questions, options);
  };
  const ran = await runChecks(checks, { ask: counting, variables: { folder }, hostname: 'web-1', signal });
  return { ...ran, trips, outcomes: ran.results.map((result) => result.outcome) };
}

test('a failure is a finding at the line of its check', async () => {
  const { results, findings, trips } = await run([
    { file: '${folder}/index.html', content: { contains: 'hello ${hostname}' } },
    { name: 'the page', file: '${folder}/index.html', content: { contains: 'hello web-2' } },
  ]);
  expect(trips).toEqual([1]);
  expect(results[0]).toEqual({ name: `file ${folder}/index.html`, outcome: 'passed', ...location });
  expect(findings).toEqual([
    {
      rule: 'check-failed',
      severity: 'error',
      stage: 'check',
      ...location,
      message: 'the page: expected content to contain "hello web-2"',
      evidence: 'nearest is line 2: hello web-1',
      subject: { kind: 'check', names: [`${folder}/index.html`] },
    },
  ]);
});

test('a check sees what the command before it did, and no command is shared or repeated', async () => {
  const count = { command: 'echo x >> ${folder}/count', exit: 0 };
  const { outcomes, trips } = await run([
    { file: '${folder}/count', exists: false },
    count,
    count,
    { file: '${folder}/count', exists: true },
    { command: 'echo >> ${folder}/tries; wc -l < ${folder}/tries', stdout: 3, within: '50s' },
    { file: '${folder}/tries', size: 3 },
  ]);
  expect(new Set(outcomes)).toEqual(new Set(['passed']));
  expect(readFileSync(`${folder}/count`, 'utf8')).toBe('x\nx\n');
  expect(trips).toEqual([5, 1, 1, 1]);
});

test('programs that only look keep their order, and have all ended before a command starts', async () => {
  const look = (name, seconds) =>
    askProgram(['sh', '-c', `sleep ${seconds}; echo ${name} | tee ${folder}/look-${name}`]);
  const answers = await askHere(
    [
      look('a', 0.3),
      askProgram(['no-such-program']),
      look('b', 0),
      look('c', 0.1),
      askProgram(['sh', '-c', `cat ${folder}/look-*`], { acts: true }),
    ],
    {},
  );
  expect(answers.map(({ value, error }) => value?.stdout.text ?? error)).toEqual([
    'a\n',
    expect.stringContaining('FileNotFoundError'),
    'b\n',
    'c\n',
    'a\nb\nc\n',
  ]);
});

test('a whole mode is padded to four digits, and a part of one is not', async () => {
  chmodSync(`${folder}/index.html`, 0o644);
  const modes = [
    '644',
    { any: ['600', '644'] },
    { contains: '64' },
    { contains: ['64', '44'] },
    { not: { contains: ['64'] } },
  ];
  const { outcomes } = await run(modes.map((mode) => ({ file: '${folder}/index.html', mode })));
  expect(outcomes).toEqual(['passed', 'passed', 'passed', 'passed', 'failed']);
});

test('within gives up, and says how long it tried', async () => {
  const { results } = await run([{ file: '${folder}/never', exists: true, within: '300ms' }]);
  expect(results[0].message).toBe('expected it to exist, but it does not (tried for 0.3s)');
});

test('a signal ends the wait', async () => {
  const signal = AbortSignal.timeout(500);
  await expect(run([{ file: '${folder}/never', exists: true, within: '1h' }], { signal })).rejects.toThrow(/abort/);
});

test('a guest that does not answer makes even "it is absent" errored', async () => {
  const ask = () => Promise.reject(new NoAnswerError('it went down'));
  const { outcomes, findings } = await run([{ file: '/a', exists: false }], { ask });
  expect(outcomes).toEqual(['errored']);
  expect(findings).toMatchObject([
    { rule: 'check-errored', fault: 'machine', message: 'file /a: could not be checked: it went down' },
  ]);
});

test('a derived check takes no variables, and is skipped when in doubt', async () => {
  const check = { file: `${folder}/\${x}`, exists: true };
  expect((await run([check], { derived: true })).findings).toMatchObject([{ rule: 'config-check-failed' }]);
  const doubted = await run([check], { derived: true, doubt: { reason: 'line 3 may have changed it' } });
  expect(doubted).toMatchObject({ outcomes: ['skipped'], findings: [] });
});

test('huge, endless and blocking things all get a verdict', async () => {
  truncateSync(`${folder}/huge`, 2 ** 33);
  symlinkSync('loop', `${folder}/loop`);
  await execa('mkfifo', [`${folder}/pipe`]);
  const { results } = await run([
    { file: '${folder}/huge', size: { gt: 8e9 } },
    { file: '${folder}/pipe', content: 'a' },
    { file: '${folder}/loop', exists: true },
    { command: 'yes', exit: 0, timeout: '200ms' },
    { command: 'sleep 2 & echo started', stdout: 'started', timeout: '1s' },
    { command: 'kill -9 $$', exit: 137 },
    { command: ['no such; program'], exit: 127 },
    ...Array(12).fill({ command: 'head -c 5000000 /dev/zero', exit: 0 }),
    { file: '${folder}/huge', content: { not: { contains: 'a' } } },
  ]);
  expect(results.map(({ outcome, message }) => message ?? outcome)).toEqual([
    'passed',
    'expected a file with content, found a fifo',
    'it is a link to loop, which does not exist',
    'expected it to finish in 0.2s, but it did not',
    ...Array(15).fill('passed'),
    expect.stringContaining('could not be checked: content is too long to match'),
  ]);
});

describe('http', () => {
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request;
    if (url === '/stream') return response.write('tick');
    if (url === '/loop' || url === '/old')
      return response.writeHead(302, { location: url === '/old' ? '/new' : url }).end();
    if (url === '/escape') return response.writeHead(302, { location: `file://${folder}/index.html` }).end();
    if (url === '/broken') return response.writeHead(500).end('the database is down');
    const body = Buffer.concat(await request.toArray()).toString();
    response.setHeader('Content-Type', 'application/json').end(JSON.stringify({ url, method, headers, body }));
  });
  let site = '';
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    site = `http://127.0.0.1:${server.address().port}`;
  });
  afterAll(() => {
    server.close().closeAllConnections();
  });

  test('sends what it is told to', async () => {
    const { findings, outcomes } = await run([
      {
        http: `${site}/a b?ü=1`,
        method: 'put',
        request_headers: { Host: 'shop.test' },
        request_body: 'é',
        headers: { 'content-TYPE': { contains: 'json' }, 'X-Powered-By': null },
        body: { json: { url: '/a%20b?%C3%BC=1', method: 'PUT', 'headers.host': 'shop.test', body: 'é' } },
      },
      { http: `${site}/old`, status: 302, headers: { location: '/new' } },
      { http: `${site}/old`, follow_redirects: true, status: 200, final_url: { ends_with: '/new' } },
      { http: `${site}/stream`, status: 200 },
    ]);
    expect(findings).toEqual([]);
    expect(outcomes).toHaveLength(4);
  });

  test('says what came instead', async () => {
    const { findings } = await run([
      { http: `${site}/broken`, body: { contains: 'database' } },
      { http: `${site}/old`, status: 200 },
      { http: `${site}/`, headers: { etag: { not: 'a' } } },
      { http: `${site}/loop`, follow_redirects: true, status: 200 },
      { http: `${site}/escape`, follow_redirects: true, status: 200 },
      { http: `${site}/stream`, body: 'tick', timeout: '200ms' },
    ]);
    expect(findings).toMatchObject([
      { message: expect.stringContaining('status to be less than 400, got 500'), evidence: 'the database is down' },
      { evidence: 'location: /new', fix: expect.stringContaining('follow_redirects') },
      { message: expect.stringContaining('expected a header etag') },
      { message: expect.stringContaining('more than 10 redirects') },
      { message: expect.stringContaining('redirected to file:') },
      { message: expect.stringContaining('no answer in 0.2s') },
    ]);
  });
});
