import { describe, expect, test } from 'vitest';
import { findLeaks, type Machine } from '../../harness/judge/leaks/find.js';
import { soughtAmong } from '../../harness/judge/leaks/sought.js';
import { Masker } from '../../harness/source/masking/masker.js';
import type { NamedSecret } from '../../harness/source/masking/secret.js';
import { cloudFor } from '../clouds/stand-in.js';

const VALUE = "Tr0ub4dor's&3";
const SCRIPT = `#!/bin/bash
# reads secrets/db-password
set -eux
token=$(curl -s -H Metadata:true "$imds/identity/oauth2/token?api-version=2018-02-01&resource=$r" | jq -r .access_token)
password=$(curl -s -H "Authorization: Bearer $token" "$vault/secrets/db-password?api-version=7.4" | jq -r .value)
echo "the database password is $password"
sudo -u app /opt/migrate --login "$password"
zone=$(curl -s -H Metadata:true "$imds/instance/compute/zone?api-version=2021-02-01")
cat /etc/db-password
`;

async function leaks(machine: Partial<Machine>, given: Partial<NamedSecret> = {}) {
  const secret: NamedSecret = { name: 'var.db_password', value: VALUE, basis: 'vault', ...given };
  const userData = await cloudFor('nocloud', { text: SCRIPT }).userData();
  const seen = { logs: {}, files: [], commands: [], ...machine };
  return findLeaks(soughtAmong([secret]), seen, userData, new Masker([secret.value]));
}

const output = (text: string) => ({ logs: { 'cloud-init-output.log': `start\n${text}\n` } });
const file = (text: string) => ({ files: [{ path: '/etc/app.env', mode: 0o644, time: 0, texts: [text] }] });

describe('with no trace to go by', () => {
  test.each([
    [`+ password='Tr0ub4dor'\\''s&3'`, 5, /turned on at user-data:3/],
    [`the database password is ${VALUE}`, 6, /do not print/],
    [VALUE, 9, /do not print/],
    [`{"value":"${VALUE}","id":"x"}`, 5, /do not print/],
    [`++ unheard_of ${Buffer.from(VALUE).toString('base64')}`, 3, /set \+x/],
    [`mysql: access denied for ${VALUE}`, undefined, /do not print/],
  ])('%s is traced to line %s', async (logged, line, fix) => {
    const findings = await leaks(output(logged));
    expect(findings.map((found) => [found.rule, found.severity, found.line])).toEqual([
      ['secret-in-log', 'error', line],
    ]);
    expect(findings[0].fix).toMatch(fix);
    expect(findings[0].evidence).toMatch(/^cloud-init-output.log:2: .*\*\*\*/);
    expect(JSON.stringify(findings)).not.toContain('Tr0ub4dor');
  });
});

test("sudo's entry in the journal counts during the boot, and after it is a check's", async () => {
  const entry = `1970-01-01T00:01:40.000000+00:00 web sudo[7]:  root : USER=app ; COMMAND=/opt/migrate --login ${VALUE}`;
  const logs = { 'journal.log': entry };
  expect(await leaks({ logs, bootedAt: 101 })).toMatchObject([{ rule: 'secret-in-log', line: 7 }]);
  expect(await leaks({ logs, bootedAt: 99 })).toEqual([]);
});

test('a secret that is only guessed from its name warns', async () => {
  expect(await leaks(output(VALUE), { basis: 'guessed' })).toMatchObject([{ severity: 'warning' }]);
});

test.each([
  [{ logs: { 'cloud-init.log': 'Running module set_passwords' } }, { value: 'password' }, 0],
  [output('Creating the user postgres'), { value: 'postgres', basis: 'marked' }, 0],
  [output('+ export PGPASSWORD=postgres'), { value: 'postgres', basis: 'marked' }, 1],
  [file('postgres:x:101:101::/var/lib/postgresql:/bin/bash'), { value: 'postgres', basis: 'marked' }, 0],
  [file('URL=postgresql://app:postgres@db/app'), { value: 'postgres', basis: 'marked' }, 1],
  [file('postgres\n'), { value: 'postgres', basis: 'marked' }, 1],
  [file('app-admin1:x:1001:'), { value: 'app-admin1', name: 'var.admin_username', basis: 'marked' }, 0],
  [file('ssh-ed25519 AAAAC3Nza1'), { value: 'ssh-ed25519 AAAAC3Nza1', name: 'var.ssh_key', basis: 'marked' }, 0],
  [
    output('connecting to db1.postgres.database.example:5432/app'),
    { value: 'a:x9@db1.postgres.database.example:5432/app' },
    0,
  ],
] as [Partial<Machine>, Partial<NamedSecret>, number][])(
  'in %j, %j is found %i times',
  async (machine, secret, count) => {
    expect(await leaks(machine, secret)).toHaveLength(count);
  },
);

test.each([
  ['DB_PASSWORD=Zq7fake9Xw2pass', ['secret-in-log']],
  ['connecting as orders to db.internal with sslmode=verify-full', []],
])('of a secret in JSON, a log with %j has %j', async (logged, rules) => {
  const db = { username: 'orders', host: 'db.internal', sslmode: 'verify-full', auth: { password: 'Zq7fake9Xw2pass' } };
  const { cloud, userData } = cloudFor({ name: 'ec2', secrets: { db: JSON.stringify(db) } }, { text: SCRIPT });
  const seen = { files: [], commands: [], ...output(logged) };
  const masker = new Masker(cloud.secrets.map(({ value }) => value));
  expect(findLeaks(soughtAmong(cloud.secrets), seen, await userData(), masker).map(({ rule }) => rule)).toEqual(rules);
});
