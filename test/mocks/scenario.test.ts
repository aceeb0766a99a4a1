import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hostTable, namesIn } from '../../harness/clouds/hosts.js';
import { planIn } from '../judge/replay.js';
import { folderWith } from '../support/files.js';
import { planWith, scenarioWith } from './mocking.js';

const FILES = { 'user-data': '#cloud-config\n{}\n', 'crlf.sh': '#!/bin/sh\r\n', 'fake.deb': 'text', 'folder/a': 'a' };

test.each([
  ['urls', 'get.example/a: folder', 'starts with http://'],
  ['urls', 'https://*/a: folder', 'fixed domain'],
  ['urls', 'https://localhost/a: folder', "guest's own address"],
  ['urls', 'https://a.example:0/: folder', 'a port from 1'],
  ['urls', 'https://me:pw@a.example/: folder', 'leave it out'],
  ['urls', 'https://10.1.*.1/: folder', 'whole IPv4 address'],
  ['urls', 'https://a.example/${v}: folder', 'no variables'],
  ['urls', 'https://a.example/: absent.tgz', 'there is no file "absent.tgz"'],
  ['urls', 'https://a.example/: 503', 'expected a file, a folder, or {body'],
  ['urls', 'https://a.example/: {staus: 503}', 'did you mean "status"?'],
  ['urls', 'https://a.example/: {status: 99}', 'from 200 to 599'],
  ['urls', 'https://a.example/: {file: folder, status: 404}', 'takes no status'],
  ['urls', 'https://a.example/tool-1.2.tar.gz: folder', 'its URL names an archive'],
  ['urls', 'https://a.example/: {file: folder, body: a}', 'not both'],
  ['urls', 'https://a.example/: {headers: {A: "b\\nc"}}', 'one line'],
  ['apt', 'ppa:vendor/tools: {}', 'starts with http://'],
  ['apt', 'https://a.example: {key_url: gpg}', 'starts with http://'],
  ['apt', 'https://a.example: {packages: [Agent]}', 'expected a name'],
  ['apt', 'https://a.example: {packages: [fake.deb]}', 'not a Debian package'],
  ['apt', 'https://a.example: {packages: [{name: agent, users: ["a; b"]}]}', 'expected a name'],
  ['commands', 'docker run: {}', 'with no arguments'],
  ['commands', '/bin/sh: {}', 'bootcheck needs'],
  ['commands', 'docker: folder', 'is a folder'],
  ['commands', 'docker: crlf.sh', 'Windows line ends'],
  ['commands', 'docker: {exit: 300}', 'from 0 to 255'],
])('%s with %s is refused at its line', async (kind, mock, words) => {
  const folder = folderWith({ ...FILES, 'scenario.yaml': `user_data: user-data\nmocks:\n  ${kind}:\n    ${mock}\n` });
  await expect(planIn(folder)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringContaining(words),
    location: { line: 4 },
  });
});

test('a check of a command that is not mocked is refused', async () => {
  const folder = scenarioWith({ checks: [{ mock: 'docker', called: false }] });
  await expect(planIn(folder)).rejects.toThrow('docker is not among mocks.commands');
});

test('files and hosts have limits', async () => {
  const folder = scenarioWith({ mocks: { urls: { 'https://a.example/': 'large' } } }, { large: '' });
  truncateSync(join(folder, 'large'), 101 * 2 ** 20);
  await expect(planIn(folder)).rejects.toThrow('limit of 100 MiB');
  const urls = Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`https://h${index}.example/`, {}]));
  await expect(planWith({ urls })).rejects.toThrow('limit of 100 hosts');
});

test("a mock's files are inputs of the plan, and a new one changes the stamp", async () => {
  const folder = scenarioWith({ mocks: { urls: { 'https://a.example/': 'site' } } }, { 'site/a': 'a' });
  const before = await planIn(folder);
  expect(before.inputs).toEqual(expect.arrayContaining([join(folder, 'site'), join(folder, 'site/a')]));
  expect((await planIn(folder)).content.mocks.stamp).toBe(before.content.mocks.stamp);
  writeFileSync(join(folder, 'site/b'), 'b');
  expect((await planIn(folder)).content.mocks.stamp).not.toBe(before.content.mocks.stamp);
});

test("mocks and a cloud's services share one table of hosts", async () => {
  const urls = { 'https://*.cdn.example/*': {}, 'http://a.cdn.example:8080/': {}, 'http://10.1.2.3/': {} };
  const { cloud, mocks } = (await planIn(scenarioWith({ cloud: 'azure', mocks: { urls } }))).content;
  const hosts = [...cloud.hosts, ...mocks.hosts];
  expect(hostTable(hosts).slice(0, 3)).toMatchObject([
    { name: 'a.cdn.example', ports: [80, 443, 8080], address: '198.51.100.100' },
    { name: '10.1.2.3', address: '10.1.2.3' },
    { name: '*.cdn.example', domain: 'cdn.example' },
  ]);
  const text =
    'https://kv.vault.azure.net/x https://b.cdn.example https://c.cdn.example${suffix} https://other.example';
  expect(namesIn(hosts, text).sort()).toEqual([
    'a.cdn.example',
    'b.cdn.example',
    'kv.vault.azure.net',
    'management.azure.com',
  ]);
});
