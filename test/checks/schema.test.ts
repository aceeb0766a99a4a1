import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { checkSchema } from '../../harness/checks/schema.js';
import { fillVariables, variableProblems } from '../../harness/checks/variables.js';

const problemsOf = (yaml) =>
  checkSchema.safeParse(parse(yaml)).error?.issues.map(({ path, message }) => `${path.join('.')}: ${message}`) ?? [];

test.each([
  '{file: /var/www/html/index.html, mode: "0644", content: {contains: IaC-Lab (dev)}}',
  '{http: /health, status: 200, body: ok}',
  '{service: nginx, active: true}',
  '{command: nginx -t, exit: 0}',
  '{user: www, command: [id, -u], stdout: 33}',
  '{group: adm, user: alice}',
  '{group: root, file: /etc}',
  '{process: nginx, port: 80}',
  '{port: "${port}", listening: true, within: 10s}',
  '{user: alice, groups: [sudo, adm]}',
  '{http: ":8080/a", body: {json: {items.0.id: 1, "$.b[*]": {contains: x}, c: null}}, headers: {server: null}}',
])('accepts %s as it is', (yaml) => {
  expect(checkSchema.parse(parse(yaml))).toEqual(parse(yaml));
});

test.each([
  ['nginx', ': expected a check, such as'],
  ['{servce: nginx, active: true}', 'servce: unknown kind of check "servce": did you mean "service"?'],
  ['{flie: /a, group: root}', 'flie: unknown kind of check "flie": did you mean "file"?'],
  ['{firewall: on}', 'firewall: unknown kind of check "firewall": the kinds are file, service,'],
  ['{port: 80, from: Outside, reachable: true}', 'from: expected inside, outside or an IPv4 address'],
  ['{name: x}', ': this check has no kind'],
  ['{service: a, enabeld: true}', 'enabeld: unknown key "enabeld" in this service check: did you mean "enabled"?'],
  ['{service: a, running: true}', 'running: unknown key "running" in this service check: did you mean "active"?'],
  ['{file: /a, user: root}', 'user: unknown key "user" in this file check: did you mean "owner"?'],
  ['{service: a, active: true, port: 80}', 'port: "service" and "port" are two checks'],
  ['{service: nginx}', ': this service check asserts nothing: add one of "exists: true", active,'],
  ['{http: /, method: GET, within: 5s}', ': this http check asserts nothing'],
  ['{file: /a, content: {}}', 'content: this is empty'],
  ['{file: /a, content: {contains: ""}}', 'content.contains: this is empty'],
  ['{file: /a, content: {contains: []}}', 'content.contains: this is empty'],
  ['{file: /a, content: {not: {all: []}}}', 'content.not.all: this is empty'],
  ['{file: /a, content: {json: {}}}', 'content.json: this is empty'],
  ['{file: /a, content: }', 'content: this has no value'],
  ['{user: a, groups: []}', 'groups: this is empty'],
  ['{file: /a, content: [a, b]}', 'content: a list could mean several things'],
  [
    '{file: /a, content: {any: [a, {regex: b}]}}',
    'content.any.1.regex: unknown key "regex" in a matcher: did you mean "matches"?',
  ],
  ['{file: /a, content: {matches: "(a"}}', 'content.matches: bad regular expression (RE2 syntax): missing closing )'],
  ['{file: /a, content: {json: {"$[": 1}}}', 'content.json.$[: bad JSON path'],
  ['{file: /a, mode: 0644}', 'mode: put the mode in quotes'],
  ['{file: /a, mode: {any: ["0600", 0o644]}}', 'mode.any.1: put the mode in quotes'],
  ['{file: /a, mode: rw-r--r--}', 'mode: expected an octal mode'],
  ['{file: a, exists: true}', 'file: expected an absolute path'],
  ['{file: /a, exists: yes}', 'exists: expected true or false'],
  ['{file: /a, exists: false, mode: "0644"}', 'mode: "mode" cannot be checked together with "exists: false"'],
  ['{file: /a, size: {gt: big}}', 'size.gt: expected a number'],
  ['{package: a, version: 1.20}', 'version: put the version in quotes'],
  ['{port: 70000, listening: true}', 'port: expected a port from 1 to 65535'],
  ['{http: health, status: 200}', 'http: expected /path'],
  ['{http: /, status: ok}', 'status: expected a number'],
  ['{command: true, exit: 0}', 'command: expected a shell command'],
  ['{command: a, exit: 0, within: soon}', 'within: expected a duration'],
  ['{service: "ng*", active: false}', 'service: expected the name of one systemd unit'],
  ['{file: /a, content: &loop {not: *loop}}', ': a check may be nested 10 levels deep at most'],
])('refuses %s', (yaml, problem) => {
  expect(problemsOf(yaml).map((text) => text.slice(0, problem.length))).toEqual([problem]);
});

test('editors get each kind and each operator', () => {
  const { $defs } = z.toJSONSchema(z.array(checkSchema), { io: 'input' });
  expect($defs.check.anyOf.map((kind) => kind.required)).toContainEqual(['service']);
  expect(JSON.stringify($defs.matcher)).toContain('"starts_with"');
});

describe('variables', () => {
  const variables = { environment: 'a.b (dev)', port: '8080' };
  const filled = (check) => fillVariables(check, variables).check;

  test('are filled in, as literal text inside a regular expression', () => {
    expect(
      filled({ http: ':${port}/', body: { contains: '$${x} ${environment}', matches: '^${environment}$' } }),
    ).toEqual({
      http: ':8080/',
      body: { contains: '${x} a.b (dev)', matches: '^a\\.b \\(dev\\)$' },
    });
  });

  test("leave the shell's own alone", () => {
    const command = 'for ports in 1; do echo ${HOME} ${PORT} ${ports} ${other:-x} ${unrelated}; done';
    expect(variableProblems({ command, exit: 0 }, variables)).toEqual([]);
    expect(filled({ command: `${command} \${port}`, exit: 0 }).command).toBe(`${command} 8080`);
  });

  test.each([
    [{ file: '/a', content: '${enviroment}' }, ['content'], 'did you mean ${environment}?'],
    [{ file: '/${var.port}', exists: true }, ['file'], 'did you mean ${port}?'],
    [{ file: '/a', content: '${constructor}' }, ['content'], 'write $${constructor}'],
    [{ command: 'grep ${enviroment} /a', exit: 0 }, ['command'], 'did you mean ${environment}?'],
    [{ port: '${environment}', listening: false }, ['port'], 'expected a port'],
  ])('refuse %j', (check, path, message) => {
    expect(variableProblems(check, variables)).toEqual([{ path, message: expect.stringContaining(message) }]);
  });
});
