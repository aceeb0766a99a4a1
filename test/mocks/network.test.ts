// A config's own proxy, DNS servers and CAs, beside the hosts that are served in its guest.
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { serverOverlay, uncheckedTrust } from '../../harness/clouds/stand-in.js';
import { packageFile } from '../../harness/host/package-files.js';
import { judgeDetours } from '../../harness/judge/lacks/detours.js';
import type { Evidence } from '../../harness/observe/evidence.js';
import { planIn } from '../judge/replay.js';
import { folderWith } from '../support/files.js';
import { configOf, planWith, scenarioWith } from './mocking.js';

const mocks = { urls: { 'https://get.example/a': { body: 'a' } } };
const proxied = (host: string) => ({ event: 'proxied', target: `${host}:443`, status: 200 });
const answer = (name: string, address: string) => ({
  event: 'answer',
  name,
  code: 0,
  addresses: [address],
  isLocal: false,
});
const connect = (address: string) => ({ event: 'connect', address, port: 443 });
const query = (name: string) => ({ event: 'query', name, isLocal: false });
const REAL = '192.0.2.1';

async function detours(records: object[], hasFailed = false) {
  const script = '#!/bin/sh\nexport https_proxy=http://proxy.example\necho nameserver 192.0.2.53 >/etc/resolv.conf\n';
  const plan = await planIn(scenarioWith({ cloud: 'azure', mocks }, { 'user-data': script }));
  const network = records.map((record) => JSON.stringify({ ...record, time: 1 })).join('\n');
  const { findings, notes } = judgeDetours({ boots: [{ facts: { network } }] } as Evidence, plan, hasFailed);
  return [...findings.map(({ rule, line, fault }) => `${rule}:${line} ${fault}`), ...notes];
}

test("a request that goes round a mock or a stand-in is reported, and is not the config's fault", async () => {
  expect(await detours([proxied('get.example'), proxied('get.example')])).toEqual(['mock-missing:2 machine']);
  expect(await detours([answer('get.example', REAL), connect(REAL)])).toEqual(['mock-missing:3 machine']);
  expect(await detours([proxied('a.vault.azure.net')], true)).toEqual(['cloud-stand-in-gap:2 machine']);
  expect(await detours([proxied('a.blob.core.windows.net')])).toEqual([expect.stringContaining('past the stand-in')]);
});

test("a served name that the config's own DNS server does not give is not the config's fault", async () => {
  const unknown = { ...answer('a.vault.azure.net', REAL), code: 3, addresses: [] };
  expect(await detours([query('get.example')], true)).toEqual(['mock-missing:3 machine']);
  expect(await detours([query('a.vault.azure.net'), unknown], true)).toEqual(['cloud-stand-in-gap:3 machine']);
  expect(await detours([query('get.example')])).toEqual([expect.stringContaining('past its mock')]);
});

test.each([
  ['a look-up that is answered', [query('get.example'), answer('get.example', '198.51.100.100')]],
  ['a look-up that stays in the guest', [{ ...query('get.example'), isLocal: true }]],
  ["the stand-in's own look-up", [{ ...query('get.example'), byStandIn: true }]],
  [
    'a name that the stand-in denies',
    [query('a.vault.azure.net'), { ...answer('a.vault.azure.net', REAL), code: 3, addresses: [], byStandIn: true }],
  ],
  ['a look-up of another host', [query('other.example')]],
  ['another host', [proxied('other.example')]],
  ['a request to the mock', [answer('get.example', '198.51.100.100'), connect('198.51.100.100')]],
  ['what the stand-in passes on', [answer('get.example', REAL), { ...connect(REAL), byStandIn: true }, connect(REAL)]],
  ['a port that is not served', [answer('get.example', REAL), { ...connect(REAL), port: 22 }]],
  ['what it passes on through a proxy', [{ ...proxied('get.example'), byStandIn: true }]],
  ['another host at the same address', [answer('get.example', REAL), answer('other.example', REAL), connect(REAL)]],
])('%s is no detour', async (_, records) => {
  expect(await detours(records, true)).toEqual([]);
});

test('only a config with a proxy and no exceptions gets `no_proxy`, and never for the metadata service', () => {
  const hosts = [
    { name: '169.254.169.254', ports: [80] },
    { name: '*.vault.azure.net', ports: [443] },
  ];
  const given = (text: string) => {
    const table = serverOverlay(hosts, text).files.find(({ path }) => path.endsWith('/hosts.json'));
    return JSON.parse(String(table.content)).variables.no_proxy;
  };
  const texts = ['export HTTPS_PROXY=http://p', 'https_proxy=http://p no_proxy=a', 'proxy_pass http://app;'];
  expect(texts.map(given)).toEqual(['.vault.azure.net', undefined, undefined]);
});

test.each([
  [{ ca_certs: { trusted: ['PEM'] } }, 1],
  [{ runcmd: ['cp a.crt /usr/local/share/ca-certificates/ && update-ca-certificates'] }, 1],
  [{ packages: ['ca-certificates'] }, 0],
])("trust in the config's own CA is not checked: %j", async (config, count) => {
  const { content } = await planWith(mocks, { 'user-data': configOf(config) });
  expect(uncheckedTrust(content.mocks.hosts, content.userData)).toHaveLength(count);
  expect(uncheckedTrust([], content.userData)).toEqual([]);
});

test("the config's DNS servers are read as systemd-resolved reads them", async () => {
  const cwd = folderWith({
    'etc/resolved.conf': '[Resolve]\nDNS=192.0.2.1\n',
    'lib/resolved.conf.d/a.conf': '[Resolve]\nDNS=\nDNS = 192.0.2.2:8600 192.0.2.3#name\n#DNS=192.0.2.4\n',
    'lib/resolved.conf.d/b.conf': '[Resolve]\nDNS=192.0.2.5\n',
    'etc/resolved.conf.d/b.conf': '[Resolve]\nFallbackDNS=192.0.2.6\nDNS=[2001:db8::1]:54 2001:db8::2 what\n',
    'etc/resolved.conf.d/c.conf': 'DNS=192.0.2.7\n',
  });
  const code = 'from standin.server.own_servers import *; print(read_servers(("lib", "etc")))';
  const { stdout } = await execa('python3', ['-B', '-c', code], {
    cwd,
    env: { PYTHONPATH: packageFile('harness', 'guest') },
  });
  expect(stdout).toBe("[('192.0.2.2', 8600), ('192.0.2.3', 53), ('2001:db8::1', 54), ('2001:db8::2', 53)]");
});
