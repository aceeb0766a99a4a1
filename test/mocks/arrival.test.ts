import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Installs } from '../../harness/mocks/arrival.js';
import type { Route } from '../../harness/mocks/part.js';
import { reviewMocks } from '../../harness/mocks/review.js';
import { PACKAGE_NAME } from '../../harness/mocks/schema.js';
import type { MockUse } from '../../harness/mocks/use.js';
import { checksAfterBoot } from '../../harness/session/check.js';
import type { UserData } from '../../harness/userdata/model.js';
import { fuzzing } from '../support/fuzz.js';
import { configOf, planWith, served } from './mocking.js';

const urls = { 'https://get.example/*': { body: '' } };
const FETCH = 'curl -fsSL https://get.example/install | sh';
const BY_URL = 'https://get\\.example/install';

async function bringersOf(name: string, text: string, mock = {}) {
  const userData = text.startsWith('#') ? text : `#!/bin/bash\n${text}\n`;
  const { settings } = await served({ urls, commands: { [name]: mock } }, { 'user-data': userData });
  return [...settings.programs[name].packages, ...settings.programs[name].urls];
}

test.each([
  [`command -v docker || ${FETCH}`, [BY_URL]],
  [`! which docker && ${FETCH}`, [BY_URL]],
  [`docker --version || { ${FETCH}; }`, [BY_URL]],
  [`if ! type docker >/dev/null; then ${FETCH}; fi`, [BY_URL]],
  [`if hash docker; then :; else ${FETCH}; fi`, [BY_URL]],
  [`if [ ! -x "$(command -v docker)" ]; then ${FETCH}; fi`, [BY_URL]],
  [`if [[ -z $(which docker) ]]; then ${FETCH}; fi`, [BY_URL]],
  [`[ -x /usr/bin/docker ] || ${FETCH}`, [BY_URL]],
  [`has() { command -v "$1"; }; get() { ${FETCH}; }; has docker || get`, [BY_URL]],
  ['command -v docker || wget https://get.example/$version/d', ['https://get\\.example/.*/d']],
  ['apt-get install unzip; command -v docker || apt-get install -y unzip moby-engine', ['moby-engine']],
  ['sudo apt install -y docker.io=1.2', ['docker.io']],
  [configOf({ packages: ['docker-ce', 'python3-docker'] }), ['docker-ce']],
  // Nothing here installs it, or the guest could not tell when.
  [`docker ps; ${FETCH}`, []],
  [`command -v docker || exit 1; ${FETCH}`, []],
  [`if command -v docker; then ${FETCH}; fi`, []],
  [`command -v docker && ${FETCH}`, []],
  ['apt-get install docker-compose-plugin', []],
  ['command -v docker || { apt-get install unzip; curl https://real.example | sh; }', []],
  ['snap install docker || apt-get install docker.io', []],
])('what brings a mocked docker in: %s', async (text, expected) => {
  expect(await bringersOf('docker', text)).toEqual(expected);
});

test("what the cloud's image has is there from the start, and `comes_with` decides", async () => {
  expect(await bringersOf('ufw', 'apt-get install ufw')).toEqual([]);
  expect(await bringersOf('docker', 'apt-get install docker.io', { comes_with: 'image' })).toEqual([]);
  expect(await bringersOf('az', 'az login', { comes_with: 'azure-cli' })).toEqual(['azure-cli']);
  expect(await bringersOf('az', 'az login', { comes_with: 'https://get.example/install' })).toEqual([BY_URL]);
  await expect(bringersOf('az', '', { comes_with: 'Azure CLI' })).rejects.toThrow("a package's name, a URL");
  await expect(bringersOf('az', '', { comes_with: 'https://real.example/' })).rejects.toThrow('no mock covers');
});

async function review(commands: object, config: object, use: Partial<MockUse>) {
  const { content } = await planWith({ commands }, { 'user-data': configOf(config) });
  const value = { requests: [], calls: {}, state: 'active', said: '', ...use };
  const { findings, notes } = reviewMocks({ value }, content, false);
  return [...findings.map(({ rule, line }) => `${rule}:${line}`), ...notes.filter((note) => /^not checked/.test(note))];
}

test('an install that a mock may have kept from running is not checked', async () => {
  const use = { early: ['pm2'], calls: { pm2: { count: 1, first: [''] } } };
  const runcmd = ['command -v pm2 || npm install -g pm2'];
  expect(await review({ pm2: {} }, { runcmd }, use)).toEqual([expect.stringContaining('where `pm2` is missing')]);
  expect(await review({ pm2: { comes_with: 'image' } }, { runcmd }, use)).toEqual([]);
  expect(await review({ pm2: {} }, { runcmd: ['pm2 start'] }, use)).toEqual([]);
});

test('a mocked snap answers only for what is listed as a snap, and the store is not checked', async () => {
  const files = { 'user-data': configOf({ packages: ['ngnix', { snap: ['lxd'] }] }) };
  const doubted = async (commands: object) =>
    checksAfterBoot(await planWith({ commands }, files), false).map(({ doubt }) => Boolean(doubt));
  expect([await doubted({ snap: {} }), await doubted({ docker: {} })]).toEqual([
    [false, true],
    [false, false],
  ]);
  const said = (...first: string[]) => review({ snap: {} }, {}, { calls: { snap: { count: 1, first } } });
  expect(await said('install --channel 5 lxd --classic')).toEqual(['not checked: whether the store has the snap lxd']);
  expect(await said('wait system seed.loaded')).toEqual([]);
});

test('any shell code gives names of packages and valid patterns', async () => {
  const words = `if then else elif fi ! && || ; { } ( ) [ ] [[ ]] -z $( " f() f docker https://get.example/$a(* https://[`;
  const piece = fc.constantFrom(...words.split(' '), '\n', 'command -v docker', 'apt install a+', FETCH);
  const { content } = await planWith({ urls });
  const routes = [{ pattern: 'https://get\\.example/.*' }] as Route[];
  const property = fc.property(fc.array(piece, { maxLength: 14, size: 'max' }), (pieces) => {
    const userData = { ...content.userData, scripts: [{ code: pieces.join(' ') }] } as UserData;
    const arrival = new Installs(userData, { packages: [], routes }).arrivalOf('docker');
    for (const name of arrival.packages) expect(name).toMatch(PACKAGE_NAME);
    for (const pattern of arrival.urls) expect(new RegExp(pattern).test('https://other.example/')).toBe(false);
  });
  fc.assert(property, fuzzing(1000));
});
