import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { METADATA, type Sent, standInFor, tokenFrom, tokenRequest, vaultRequest } from './stand-in.js';

const SECRETS = { name: 'azure', secrets: { 'db-password': 'Tr0ub4dor&3', other: 'another-value' } };

function imds(path: string, query = 'api-version=2021-02-01', headers: Sent['headers'] = METADATA): Sent {
  return { service: 'imds', target: `/metadata/${path}?${query}`, headers };
}

test('ovf-env.xml carries the exact bytes, and text stays text', async () => {
  const bytes = gzipSync('#cloud-config\n');
  const { file } = await standInFor({ name: 'azure', ssh_keys: ['ssh-ed25519 AAAA <me> & you'] }, { bytes });
  const xml = file('ovf-env.xml');
  expect(xml).toContain(`<CustomData>${bytes.toString('base64')}</CustomData>`);
  expect(xml).toContain('<UserName>azureuser</UserName>');
  expect(xml).toContain('<Value>ssh-ed25519 AAAA &lt;me&gt; &amp; you</Value>');
});

test('the metadata service walks paths, and serves a leaf as text only', async () => {
  const { send } = await standInFor({
    name: 'azure',
    zone: 2,
    scale_set: 'web',
    imds_user_data: 'hi',
    tags: { a: 'b' },
  });
  const text = 'api-version=2021-02-01&format=text';
  const responses = await send(
    imds('instance/compute/zone', text),
    imds('instance/compute/name', text),
    imds('instance/compute/userData', text),
    imds('instance/network/interface/0/ipv4/ipAddress/0/privateIpAddress', text),
    imds('instance/', text),
    imds('instance/compute/tagsList'),
    imds('scheduledevents'),
  );
  expect(responses.map(({ body }) => body)).toEqual([
    '2',
    'web_0',
    'aGk=',
    '10.1.2.3',
    'compute/\nnetwork/',
    '[{"name":"a","value":"b"}]',
    '{"DocumentIncarnation":0,"Events":[]}',
  ]);
});

test('the metadata service keeps its rules', async () => {
  const { send } = await standInFor('azure');
  const responses = await send(
    imds('instance', undefined, {}),
    imds('instance', undefined, { ...METADATA, 'x-forwarded-for': '10.0.0.1' }),
    imds('instance', ''),
    imds('instance', 'api-version=latest'),
    imds('instance/compute/location'),
    imds('instance/compute/nothing'),
    imds('instance/network/interface/1'),
    { ...imds('instance'), method: 'POST' },
    { service: 'imds', target: '/latest/meta-data/', headers: METADATA },
    imds('attested/document'),
  );
  expect(responses.map(({ status }) => status)).toEqual([400, 400, 400, 400, 400, 404, 404, 405, 404, 501]);
  expect(JSON.parse(responses[2].body)['newest-versions']).toHaveLength(3);
});

test('the vault challenges, then serves a secret to a token meant for it', async () => {
  const standIn = await standInFor(SECRETS);
  const [token, storageToken] = [await tokenFrom(standIn), await tokenFrom(standIn, 'https://storage.azure.com/')];
  const responses = await standIn.send(
    vaultRequest('/secrets/db-password'),
    vaultRequest('/secrets/DB-Password/', token),
    vaultRequest('/secrets', token),
    vaultRequest('/secrets/db-password', 'null'),
    vaultRequest('/secrets/db-password', `${token}x`),
    vaultRequest('/secrets/db-password', storageToken),
    vaultRequest('/secrets/unknown', token),
    vaultRequest('/secrets/db_password', token),
    { ...vaultRequest('', token), target: '/secrets/db-password' },
    vaultRequest('/certificates/site', token),
  );
  expect(responses.map(({ status }) => status)).toEqual([401, 200, 200, 401, 401, 401, 404, 400, 400, 501]);
  const [challenge, secret, list] = responses;
  expect(challenge.headers).toEqual({
    'WWW-Authenticate': expect.stringMatching(
      /^Bearer authorization="https:.+", resource="https:\/\/vault.azure.net"$/,
    ),
  });
  expect(JSON.parse(secret.body)).toMatchObject({ value: 'Tr0ub4dor&3', attributes: { enabled: true } });
  expect(JSON.parse(list.body).value).toHaveLength(2);
  expect(list.body).not.toContain('Tr0ub4dor');
});

test('faults last as long as asked, across restarts, and the challenge uses none up', async () => {
  const standIn = await standInFor({ ...SECRETS, faults: { throttled: 1, forbidden: 2, missing: ['OTHER'] } });
  expect(await standIn.send(tokenRequest())).toMatchObject([{ status: 429, headers: { 'Retry-After': '1' } }]);
  const token = await tokenFrom(standIn);
  const get = vaultRequest('/secrets/db-password', token);
  const before = await standIn.send(vaultRequest('/secrets/db-password'), get, get);
  const after = await standIn.send(get, get, vaultRequest('/secrets/other', token));
  expect([...before, ...after].map(({ status }) => status)).toEqual([401, 429, 403, 403, 200, 404]);
  expect(JSON.parse(after[0].body).error.innererror.code).toBe('ForbiddenByRbac');
});

test('a resource with no identity gets no token, unless the scenario gives it one', async () => {
  const resource = { identity: false };
  const [refused] = await (await standInFor('azure', { resource })).send(tokenRequest());
  expect([refused.status, JSON.parse(refused.body).error_description]).toEqual([400, 'Identity not found']);
  expect(await tokenFrom(await standInFor({ name: 'azure', identity: true }, { resource }))).toMatch(/^ey/);
});

test("DNS answers for vaults alone, and only for the scenario's if it names one", async () => {
  const query = (name: string, type = 1): Sent => {
    const labels = name.split('.').flatMap((label) => [label.length, ...Buffer.from(label)]);
    const bytes = [7, 7, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, ...labels, 0, 0, type, 0, 1];
    return { service: 'dns', target: Buffer.from(bytes).toString('base64') };
  };
  const { send } = await standInFor({ name: 'azure', vault: 'kv-web' });
  const replies = await send(
    query('KV-web.vault.azure.net'),
    query('kv-web.vault.azure.net', 28),
    query('kv-typo.vault.azure.net'),
    query('notvault.azure.net'),
  );
  const [address, ipv6, typo] = replies.slice(0, 3).map(({ body }) => Buffer.from(body, 'base64'));
  expect(address.subarray(-4).join('.')).toBe('198.51.100.44');
  expect([ipv6[3] & 15, ipv6[7]]).toEqual([0, 0]);
  expect(typo[3] & 15).toBe(3);
  expect(replies[3].body).toBeNull();
});
