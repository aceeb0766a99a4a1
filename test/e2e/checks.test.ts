// One boot. Each kind of check passes and fails in it.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { KINDS } from '../../harness/checks/kinds.js';
import { kindOf } from '../../harness/checks/schema.js';
import { bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';

const CONFIG = readFileSync(join(import.meta.dirname, 'fixtures/checks/cloud-init.yaml'), 'utf8');
const OK_SHA256 = createHash('sha256').update('ok\n').digest('hex');
const TLS = 'http: "https://shop.test:8443/status", address: 127.0.0.1';

const PASSING = [
  '{file: /var/www/html/index.html, mode: "0644", content: {contains: IaC-Lab (dev)}}',
  '{http: /health, status: 200, body: ok}',
  '{service: nginx, active: true}',
  '{command: nginx -t, exit: 0}',
  '{file: /var/www/html/index.html, content: {contains: "(${environment}) on ${hostname}"}}',
  `{file: /var/www/html/health, type: file, owner: root, group: 0, size: 3, mode: "644", sha256: "${OK_SHA256}"}`,
  '{file: /srv/site, link_target: /var/www/html, type: directory}',
  '{file: ~alice/.ssh, type: directory, mode: "0700", owner: alice}',
  '{file: /opt/seed.txt, exists: false}',
  '{service: nginx.service, enabled: true, properties: {NRestarts: 0, Type: forking}}',
  '{service: apache2, active: false, enabled: false}',
  '{package: nginx, version: {gte: "1.18", lt: "100"}}',
  '{package: awk, installed: true}',
  '{package: apache2, installed: false}',
  '{port: 80, address: [0.0.0.0, "::"], process: nginx}',
  '{port: 8080, address: {equals: ["::1"]}}',
  '{port: 53, protocol: udp, listening: true}',
  '{port: 80, protocol: udp, listening: false}',
  '{process: nginx, user: root, count: 1, args: {contains: master}}',
  '{process: systemd-journald, running: true}',
  '{process: apache2, running: false}',
  '{user: alice, uid: 2001, group: alice, groups: [adm, operators], home: /home/alice, shell: /bin/bash}',
  '{user: mallory, exists: false}',
  '{group: operators, members: alice, gid: {gte: 1000}}',
  '{command: "echo ${HOME} $(pwd) $GREETING $(id -Gn)", user: alice, env: {GREETING: hi}, stdout: {matches: "^/home/alice /home/alice hi alice .*operators"}}',
  '{command: [cat, /etc/shadow], user: alice, exit: 1, stderr: {contains: Permission denied}}',
  `{${TLS}, ca_file: /etc/ssl/shop.pem, method: PUT, request_headers: {X-Team: blue}, body: {json: {method: PUT, team: blue, "workers[1]": {gt: 1}}}}`,
  `{${TLS}, insecure: true, headers: {Content-Type: application/json}}`,
  '{http: "http://[::1]:8080/old", follow_redirects: true, status: 200, final_url: {ends_with: /status}}',
  '{dns: web-1.shop.test, addresses: 127.0.1.1}',
  '{mount: /mnt/my cache/, source: cache, type: tmpfs, options: [noexec, rw]}',
  '{mount: /srv, mounted: false}',
  '{sysctl: net.ipv4.ip_unprivileged_port_start, value: 700}',
  '{instance_data: v1.distro, value: {any: [debian, ubuntu]}}',
  '{instance_data: v1.nothing, exists: false}',
  '{command: docker ps --all, stdout: none}',
  '{mock: docker, args: ps --all, user: root, count: 1}',
  `{command: "mkdir -p /snap/tool/current/meta; echo \\"version: '2.1'\\" > /snap/tool/current/meta/snap.yaml", exit: 0}`,
  '{package: tool, version: "2.1"}',
  '{command: "systemctl start broken; (sleep 1; touch /run/late) >/dev/null 2>&1 &", exit: 0}',
  '{file: /run/late, exists: true, within: 60s}',
  '{service: broken, properties: {Result: exit-code}, within: 60s}',
];

// The check, a part of its message, and a part of its evidence.
const FAILING = [
  ['{file: /var/www/html/index.html, content: {contains: IaC-Lab (prod)}}', 'to contain', 'line 2: <h1>IaC-Lab (dev)'],
  ['{file: /var/www/html/health, mode: "0600", owner: alice}', 'got "0644"; expected owner to be "alice", got "root"'],
  ['{file: /var/www/html/helth, exists: true}', 'it does not', '/var/www/html has health'],
  ['{file: /srv/site, exists: false}', 'found a link to /var/www/html'],
  ['{service: broken, active: true}', 'but it is failed', 'cannot reach the database'],
  ['{service: broken, enabled: true}', 'expected it to be enabled, but it is static'],
  ['{service: nginx, active: false}', 'but it is active (running)'],
  ['{service: ngnix, active: true}', 'there is no such unit'],
  ['{package: ngnix, installed: true}', 'but it is not', 'the guest knows nginx'],
  ['{package: nginx, version: {lt: "1.9"}}', 'expected version to be less than 1.9, got "1.'],
  ['{port: 81, listening: true}', 'nothing does', 'tcp 0.0.0.0:80 nginx'],
  ['{port: 8080, listening: false}', 'expected nothing to listen', 'tcp [::1]:8080 nginx'],
  ['{process: nginx, user: alice}', 'none has that user', 'www-data: nginx: worker process'],
  ['{user: alice, groups: sudo}', 'expected groups to contain "sudo", got ["alice",'],
  ['{user: mallory, uid: {not: 0}}', 'there is no such user'],
  ['{group: operators, members: root}', 'expected members to contain "root", got ["alice"]'],
  ['{command: cat /missing, stdout: ""}', 'expected exit to be 0, got 1', 'stderr: cat: /missing: No such file'],
  ['{command: id, user: mallory, exit: {not: 0}}', 'there is no user mallory'],
  ['{http: /missing, status: 200}', 'expected status to be 200, got 404', '404 Not Found'],
  ['{http: ":81/", status: 200}', 'Connection refused', 'tcp 0.0.0.0:80 nginx'],
  [`{${TLS}, status: 200}`, 'certificate verify failed'],
  ['{dns: localhost, addresses: 192.0.2.1}', 'expected addresses to contain "192.0.2.1"'],
  ['{dns: localhost, resolves: false}', 'expected it not to resolve, got 127.0.0.1'],
  ['{mount: /srv, mounted: true}', 'there is none', '/mnt/my cache'],
  ['{mount: /mnt/my cache, options: ro}', 'expected options to contain "ro"'],
  ['{sysctl: net.ipv4.ip_unprivileged_port_start, value: {gte: 1024}}', 'at least 1024, got "700"'],
  ['{mock: docker, args: run}', 'no call had that user and those args', 'root: docker ps --all'],
  ['{instance_data: v1.distro, value: alpine}', 'expected value to be "alpine", got "'],
  ['{instance_data: v1.regoin, exists: true}', 'there is no such key', 'region'],
];

const BREAK_TOOLS =
  '{command: "ln -s /bin/false /usr/local/sbin/systemctl; ln -s /bin/false /usr/local/sbin/dpkg-query", exit: 0}';
const ERRORING = ['{service: nginx, enabled: false}', '{package: nginx, installed: false}'];
const MEND_TOOLS = '{command: "rm /usr/local/sbin/systemctl /usr/local/sbin/dpkg-query", exit: 0}';

const WITH_A_TEMPLATE = [
  '{service: nginx, exists: true}',
  '{service: getty@.service, active: false}',
  '{service: broken, exists: false}',
];

const ALL = [...PASSING, ...FAILING.map(([check]) => check), BREAK_TOOLS, ...ERRORING, MEND_TOOLS, ...WITH_A_TEMPLATE];
const HEAD = [
  'user_data: cloud-init.yaml',
  'vars: {environment: dev}',
  'mocks: {commands: {docker: {stdout: none}}}',
  'checks:',
];

let run: Awaited<ReturnType<typeof bootcheckJson>>;
beforeAll(async () => {
  const scenario = [...HEAD, ...ALL.map((check) => `  - ${check}`)].join('\n');
  const cwd = folderWith({ 'cloud-init.yaml': CONFIG, 'scenario.yaml': scenario });
  run = await bootcheckJson(['run'], { cwd });
});

function reportOn(check: string) {
  const isAtItsLine = ({ file, line }) => file === 'scenario.yaml' && line === HEAD.length + ALL.indexOf(check) + 1;
  return { ...run.result.checks.find(isAtItsLine), finding: run.result.findings.find(isAtItsLine) };
}

test('every kind is in both tables', () => {
  for (const checks of [PASSING, FAILING.map(([check]) => check)]) {
    expect(new Set(checks.map((check) => kindOf(parse(check)).key))).toEqual(new Set(Object.keys(KINDS)));
  }
});

test('the boot is clean, so the checks alone fail the run', () => {
  expect(run.result.findings.filter(({ stage, severity }) => stage !== 'check' && severity === 'error')).toEqual([]);
  expect(run.exitCode).toBe(1);
});

test.each(PASSING)('%s passes', (check) => {
  expect(reportOn(check)).toMatchObject({ finding: undefined, outcome: 'passed' });
});

test.each(FAILING.map(([check, message, evidence = '']) => [check, message, evidence]))(
  '%s fails',
  (check, message, evidence) => {
    const { outcome, finding } = reportOn(check);
    expect({ outcome, rule: finding?.rule }).toEqual({ outcome: 'failed', rule: 'check-failed' });
    expect(finding.message).toContain(message);
    expect(finding.evidence ?? '').toContain(evidence);
  },
);

test.each(ERRORING)('%s is errored when its tool is broken', (check) => {
  expect(reportOn(check)).toMatchObject({ outcome: 'errored', finding: { rule: 'check-errored' } });
  expect(reportOn(check).message).toMatch(/failed with exit 1$/);
});

test('a name that systemctl refuses costs the checks beside it nothing', () => {
  expect(WITH_A_TEMPLATE.map((check) => reportOn(check).outcome)).toEqual(['passed', 'errored', 'failed']);
});

test("the config's own checks are at its lines, and spare what it removes", () => {
  const derived = run.result.checks.filter((check) => check.derived);
  expect(derived.map(({ name, line, outcome }) => `${line} ${name} ${outcome}`)).toEqual([
    '17 package nginx passed',
    '19 file /var/www/html/index.html passed',
    '24 file /var/www/html/health passed',
    '27 file /etc/nginx/conf.d/api.conf passed',
    '41 file /etc/systemd/system/broken.service passed',
    '45 file /opt/seed.txt skipped',
    '47 file /opt/scratch/note.txt skipped',
    '6 group operators passed',
    '9 user alice passed',
    '14 ssh key of alice passed',
    '16 ssh key of the default user passed',
    '2 hostname web-1 passed',
    '5 timezone Europe/Berlin passed',
  ]);
});

test('what cloud-init silently ignores fails at the line that asked for it', async () => {
  const config = '#cloud-config\nusers:\n  - default\n  - name: www-data\n    groups: adm\n';
  const { exitCode, result } = await bootcheckJson(['run', 'my.yaml'], { cwd: folderWith({ 'my.yaml': config }) });
  expect(exitCode).toBe(1);
  expect(result.findings.filter(({ stage }) => stage === 'check')).toMatchObject([
    {
      rule: 'config-check-failed',
      file: 'my.yaml',
      line: 4,
      message: expect.stringContaining('groups to contain "adm"'),
    },
  ]);
});
