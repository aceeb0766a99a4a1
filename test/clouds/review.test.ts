import { describe, expect, test } from 'vitest';
import type { SeenCommand } from '../../harness/clouds/requests/askers.js';
import { excuseFindings } from '../../harness/results/blame.js';
import type { Finding } from '../../harness/source/finding.js';
import { cloudFor, METADATA, standInFor, tokenFrom, tokenRequest, vaultRequest } from './stand-in.js';

const VALUE = "Tr0ub4dor's&3";
const SPEC = { name: 'azure', secrets: { 'db-password': VALUE } };
const SCRIPT = `#!/bin/bash
# reads secrets/db-password
set -eux
token=$(curl -s -H Metadata:true "$imds/identity/oauth2/token?api-version=2018-02-01&resource=$r" | jq -r .access_token)
password=$(curl -s -H "Authorization: Bearer $token" "$vault/secrets/db-password?api-version=7.4" | jq -r .value)
echo "the database password is $password"
curl -s -H Metadata:true "$imds/attested/document?api-version=2021-02-01"
zone=$(curl -s -H Metadata:true "$imds/instance/compute/zone?api-version=2021-02-01")
cat /etc/db-password
`;

const brief = (findings: Finding[]) => findings.map(({ rule, severity, line }) => [rule, severity, line]);

test('a guest that no longer answers has had its verdict from the boot', async () => {
  const { cloud, userData } = cloudFor(SPEC);
  expect(cloud.review?.({ error: 'the guest is off' }, await userData(), [])).toEqual({
    findings: [],
    files: { 'cloud-requests.log': 'not fetched: the guest is off\n' },
  });
});

test('access rules are said to be not checked only once a secret has been served', async () => {
  const standIn = await standInFor(SPEC);
  const token = await tokenFrom(standIn);
  await standIn.send(vaultRequest('/secrets/other', token), vaultRequest('/secrets/db-password'));
  expect(await standIn.review()).toMatchObject({ notes: [] });
  await standIn.send(vaultRequest('/secrets/db-password', token));
  expect(await standIn.review()).toMatchObject({
    notes: [expect.stringMatching(/^not checked: whether the machine may read db-password, /)],
  });
});

describe('a refused request', () => {
  test('is an error at its line until a retry succeeds, and a check cannot cause one', async () => {
    const standIn = await standInFor({ ...SPEC, faults: { forbidden: 2 } }, { text: SCRIPT });
    const get = vaultRequest('/secrets/db-password', await tokenFrom(standIn));
    await standIn.send(get, get);
    const { findings, files } = await standIn.review();
    expect(brief(findings)).toEqual([['cloud-request-refused', 'error', 5]]);
    expect(findings[0].evidence).toMatch(/gave 403, after 2 tries$/);
    expect(files['cloud-requests.log']).toMatch(
      /Z 403 GET kv-web.vault.azure.net\/secrets\/db-password\S+ \[forbidden]\n$/,
    );
    expect((await standIn.review({ whileBooting: 0 })).findings).toEqual([]);
    await standIn.send(get);
    expect((await standIn.review()).findings).toEqual([]);
  });

  test('is forgiven when the retry succeeds after cloud-init has ended', async () => {
    const standIn = await standInFor({ ...SPEC, faults: { forbidden: 1 } }, { text: SCRIPT });
    const get = vaultRequest('/secrets/db-password', await tokenFrom(standIn));
    await standIn.send(get, get);
    expect((await standIn.review({ whileBooting: 2 })).findings).toEqual([]);
  });

  test('with no identity, the token and the secret are both named', async () => {
    const { send, review } = await standInFor({ ...SPEC, identity: false }, { text: SCRIPT });
    await send(tokenRequest(), vaultRequest('/secrets/db-password', 'null'));
    expect(brief((await review()).findings)).toEqual([
      ['cloud-request-refused', 'warning', 4],
      ['cloud-request-refused', 'error', 5],
    ]);
  });

  test("of the metadata service is reported only if it is the config's", async () => {
    const { send, review } = await standInFor(SPEC, { text: SCRIPT });
    await send(
      { service: 'imds', target: '/metadata/instance/compute/zone?api-version=2021-02-01', headers: METADATA },
      { service: 'imds', target: '/computeMetadata/v1/' },
    );
    expect((await review()).findings).toMatchObject([{ line: 8, fix: expect.stringContaining('format=text') }]);
  });

  test('without a token fails on a v2-only instance', async () => {
    const text = '#cloud-config\nruncmd:\n  - date\n  - curl -s 169.254.169.254/latest/meta-data/instance-id > /id\n';
    const { send, review } = await standInFor({ name: 'ec2', imds: 'v2-only' }, { text });
    await send({ service: 'imds', target: '/latest/meta-data/instance-id' });
    expect(brief((await review()).findings)).toEqual([['cloud-request-refused', 'error', 4]]);
  });
});

describe('a request is tied to the command that ran at its time', () => {
  const get = (path: string, headers = {}) => ({ service: 'imds' as const, target: `/latest/${path}`, headers });
  const PUT = { ...get('api/token', { 'x-aws-ec2-metadata-token-ttl-seconds': '60' }), method: 'PUT' };
  /** It made the request of that second, and is on the line of that number. */
  const curl = (second: number, path: string, more: Partial<SeenCommand> = {}): SeenCommand => ({
    text: 'curl -s "$url"',
    location: { file: 'user-data', line: second },
    startedAt: second - 0.1,
    endedAt: second + 0.1,
    programs: [{ program: 'curl', args: ['-s', `http://169.254.169.254/latest/${path}`] }],
    hasFailed: false,
    isHandled: false,
    isTested: false,
    ...more,
  });
  const HANDLED = { hasFailed: true, isHandled: true };

  test.each([
    ['used', {}, [['cloud-request-refused', 'error', 1]]],
    ['tested', { isTested: true }, []],
    ['handled', HANDLED, []],
  ])('a 401 that is %s before a token is fetched', async (_, more, expected) => {
    const { send, review } = await standInFor('ec2');
    const [, token] = await send(get('meta-data/ami-id'), PUT);
    await send(get('meta-data/ami-id', { 'x-aws-ec2-metadata-token': token.body }));
    const commands = [curl(1, 'meta-data/ami-id', more), curl(2, 'api/token'), curl(3, 'meta-data/ami-id')];
    expect(brief((await review({ commands })).findings)).toEqual(expected);
  });

  test.each([
    ['public-ipv4', {}, 'warning'],
    ['public-ipv4', HANDLED, undefined],
    ['iam/info', HANDLED, undefined],
    ['tags/instance/Role', {}, 'error'],
    ['tags/instance/Role', HANDLED, 'warning'],
  ])('a 404 for %s with %j gives: %s', async (path, more, severity) => {
    const { send, review } = await standInFor({ name: 'ec2', imds: 'v1-and-v2' });
    await send(get(`meta-data/${path}`));
    const { findings } = await review({ commands: [curl(1, `meta-data/${path}`, more)] });
    expect(brief(findings)).toEqual(severity ? [['cloud-request-refused', severity, 1]] : []);
  });

  test('also after cloud-init has ended', async () => {
    const { send, review } = await standInFor('ec2');
    await send(get('meta-data/ami-id'), get('meta-data/mac'));
    const { findings } = await review({ whileBooting: 0, commands: [curl(2, 'meta-data/mac')] });
    expect(brief(findings)).toEqual([['cloud-request-refused', 'error', 2]]);
  });
});

describe("the stand-in's own failings", () => {
  const failed: Finding = { rule: 'command-failed', severity: 'error', stage: 'boot', message: '' };
  const leak: Finding = { ...failed, rule: 'secret-in-log' };

  test("are the machine's fault, and so is what fails on their line", async () => {
    const { send, review } = await standInFor(SPEC, { text: SCRIPT });
    await send({ service: 'imds', target: '/metadata/attested/document?api-version=2021-02-01', headers: METADATA });
    const { findings } = await review();
    expect(findings).toMatchObject([{ rule: 'cloud-stand-in-gap', severity: 'error', fault: 'machine', line: 7 }]);
    expect(
      excuseFindings([{ ...failed, file: findings[0].file, line: 7 }, failed, leak, ...findings]).map(
        ({ fault }) => fault,
      ),
    ).toEqual(['machine', undefined, undefined, 'machine']);
  });

  test('a token for another service warns, and excuses nothing', async () => {
    const { send, review } = await standInFor(SPEC, { text: SCRIPT });
    await send(tokenRequest('https://database.windows.net/'));
    const { findings } = await review();
    expect(brief(findings)).toEqual([['cloud-stand-in-gap', 'warning', 4]]);
    expect(excuseFindings([failed, ...findings])[0]).toEqual(failed);
  });

  test('its death is reported', async () => {
    const { findings } = await (await standInFor('ec2')).review({ state: 'failed' });
    expect(findings).toMatchObject([{ rule: 'cloud-stand-in-failed', fault: 'machine' }]);
  });
});

describe('lint', () => {
  const lint = async (name: string, line: string) => {
    const { cloud, userData } = cloudFor(name, { text: `#cloud-config\nruncmd:\n  - date\n  - ${line}\n` });
    return brief(cloud.lint?.(await userData()) ?? []);
  };

  test.each([
    ['azure', 'cp /var/lib/waagent/ABCD.crt /etc/ssl/'],
    ['azure', 'mount -t cifs //a.file.core.windows.net/share /mnt'],
    ['azure', 'systemctl disable --now systemd-resolved'],
    ['ec2', 'mount ephemeral0 /scratch'],
    ['ec2', 'cat /sys/class/dmi/id/product_uuid'],
  ])('on %s warns of: %s', async (name, line) => {
    expect(await lint(name, line)).toEqual([['cloud-not-modelled', 'warning', 4]]);
  });

  test.each([
    ['azure', 'df /dev/sda1'],
    ['azure', 'az login --identity'],
    ['azure', 'date\n  # mount /dev/sdc1 by hand'],
    ['ec2', 'aws s3 cp s3://a/b .'],
  ])('on %s is silent about: %s', async (name, line) => {
    expect(await lint(name, line)).toEqual([]);
  });
});
