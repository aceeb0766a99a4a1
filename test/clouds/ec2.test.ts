import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { type Sent, standInFor } from './stand-in.js';

const TOKEN = 'x-aws-ec2-metadata-token';

function get(path: string, token?: string): Sent {
  return { service: 'imds', target: `/latest/${path}`, headers: token ? { [TOKEN]: token } : {} };
}

function putToken(seconds: string): Sent {
  return { ...get('api/token'), method: 'PUT', headers: { [`${TOKEN}-ttl-seconds`]: seconds } };
}

test('it serves the placement, tags, keys, identity document and exact user-data', async () => {
  const bytes = gzipSync('#!/bin/sh\n');
  const resource = { cloud: 'ec2', zone: 'eu-west-1b', tags: { Name: 'web', 'k8s.io/role': 'x' } } as const;
  const { send } = await standInFor({ name: 'ec2', ssh_keys: ['ssh-rsa AAAA'] }, { bytes, resource });
  const [userData, document, ...others] = await send(
    get('user-data'),
    get('dynamic/instance-identity/document'),
    get('meta-data/placement/region'),
    get('meta-data/local-hostname'),
    get('meta-data/tags/instance'),
    get('meta-data/public-keys/'),
    get('meta-data/public-keys/0/openssh-key'),
    get('meta-data/network/interfaces/macs/'),
  );
  expect(Buffer.from(userData.body, 'latin1')).toEqual(bytes);
  expect(document.body).toContain('\n  "region" : "eu-west-1",\n');
  expect(JSON.parse(document.body)).toMatchObject({ availabilityZone: 'eu-west-1b', privateIp: '10.1.2.3' });
  expect(others.map(({ body }) => body)).toEqual([
    'eu-west-1',
    'ip-10-1-2-3.eu-west-1.compute.internal',
    'Name',
    '0=key-0',
    'ssh-rsa AAAA',
    '00:16:3e:0a:0b:0c/',
  ]);
});

test("the scenario's region takes the place of the resource's zone", async () => {
  const resource = { cloud: 'ec2', zone: 'eu-west-1b' } as const;
  const { settings } = await standInFor({ name: 'ec2', region: 'us-west-2' }, { resource });
  expect(settings.document.availabilityZone).toBe('us-west-2a');
});

test.each([
  [{ name: 'ec2', imds: 'v2-only' }, false, 401],
  ['ec2', true, 401],
  [{ name: 'ec2', imds: 'v1-and-v2' }, true, 200],
  ['ec2', false, 200],
])('%j, with a resource that requires tokens: %s, answers %i without one', async (spec, imdsV2Only, status) => {
  const { send } = await standInFor(spec, { resource: { cloud: 'ec2', imdsV2Only } });
  const [token, tokenless] = await send(putToken('60'), get('meta-data/instance-id'));
  expect(tokenless.status).toBe(status);
  expect(await send(get('meta-data/instance-id', token.body))).toMatchObject([
    { status: 200, body: expect.stringMatching(/^i-[\da-f]{17}$/) },
  ]);
});

test('it refuses what EC2 refuses, and owns up to what it lacks', async () => {
  const { send } = await standInFor('ec2');
  const responses = await send(
    get('api/token'),
    putToken(''),
    putToken('21601'),
    get('meta-data/instance-id', 'made-up'),
    get('meta-data/spot/termination-time'),
    get('meta-data/instance-id/more'),
    get('meta-data/iam/security-credentials/'),
    get('dynamic/instance-identity/pkcs7'),
  );
  expect(responses.map(({ status }) => status)).toEqual([405, 400, 400, 401, 404, 404, 501, 501]);
});
