import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { lintUserData } from '../../harness/lint/lint.js';
import { cacheSchema, loadSchema } from '../../harness/lint/schema-cache.js';
import { parseSchema } from '../../harness/lint/schema-document.js';
import { MachineError, UsageError } from '../../harness/source/errors.js';
import { folderWith } from '../support/files.js';
import { modelOf } from '../userdata/payload.js';

const schemaWith = (key: string) => JSON.stringify({ properties: { runcmd: {}, [key]: {} } });
const SERVED = schemaWith('upstream');
const sha256 = createHash('sha256').update(SERVED).digest('hex');

let requests = 0;
const server = createServer((request, response) => {
  requests++;
  response.writeHead(request.url === '/schema' ? 200 : 404).end(SERVED);
}).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(() => server.close());
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/schema`;

async function marker(request: Partial<Parameters<typeof loadSchema>[0]> & { cacheDir: string }) {
  const schema = await loadSchema({ download: false, url, ...request });
  return schema && [...schema.keys.keys()][1];
}

test("prefers the file, then the image's, then the newest", async () => {
  const cacheDir = folderWith({ 'own.json': schemaWith('own') });
  await cacheSchema(cacheDir, '../old', schemaWith('old'));
  await setTimeout(20);
  await cacheSchema(cacheDir, 'ubuntu:24.04', schemaWith('new'));
  expect(await marker({ cacheDir, image: '../old', file: join(cacheDir, 'own.json') })).toBe('own');
  expect(await marker({ cacheDir, image: '../old' })).toBe('old');
  expect(await marker({ cacheDir })).toBe('new');
  expect(await marker({ cacheDir, image: 'other' })).toBeUndefined();
});

test('downloads once, and only when it may', async () => {
  const cacheDir = folderWith();
  const before = requests;
  expect(await marker({ cacheDir, sha256 })).toBeUndefined();
  expect(await marker({ cacheDir, sha256, download: true })).toBe('upstream');
  expect(await marker({ cacheDir, sha256, download: true })).toBe('upstream');
  expect(requests - before).toBe(1);
});

test('refuses a download with another checksum, or an error', async () => {
  const cacheDir = folderWith();
  await expect(marker({ cacheDir, download: true })).rejects.toThrow(/SHA-256 is \w+, not 599c9251/);
  await expect(marker({ cacheDir, download: true, url: `${url}-gone` })).rejects.toThrow(/answered 404/);
  expect(await marker({ cacheDir })).toBeUndefined();
});

test('refuses what is not a schema', async () => {
  const cacheDir = folderWith({ 'a.json': '{}' });
  await expect(marker({ cacheDir, file: join(cacheDir, 'a.json') })).rejects.toThrow(UsageError);
  for (const json of ['', 'null', schemaWith('a'.repeat(3 << 20))]) {
    await expect(cacheSchema(cacheDir, 'image', json)).rejects.toThrow(MachineError);
  }
});

test('a schema that refers to itself without end is the fault of the machine', async () => {
  const schema = parseSchema(JSON.stringify({ properties: { runcmd: { $ref: '#/properties/runcmd' } } }));
  const userData = await modelOf('#cloud-config\nruncmd: [a]\n');
  await expect(lintUserData(userData, { cloud: { name: 'nocloud' }, schema })).rejects.toThrow(MachineError);
});
