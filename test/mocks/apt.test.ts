import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { withGuesses } from '../../harness/mocks/empty-package.js';
import { sha256 } from '../../harness/source/sha256.js';
import { folderWith } from '../support/files.js';
import { configOf, served, vendorKey } from './mocking.js';

const ROOT = 'https://apt.example/deb';

test('gpgv accepts the repository with its key, and the sums lead to the package', async () => {
  const { bodies } = await served({ apt: { [ROOT]: { key_url: `${ROOT}/key.gpg`, packages: ['agent=2:1.5-1'] } } });
  const suite = ['InRelease', 'Release', 'Release.gpg', 'main/binary-amd64/Packages'].map(
    (name) => `dists/noble/${name}`,
  );
  const [key, signed, release, signature, index] = await bodies(
    ...['key.gpg', ...suite].map((path) => `${ROOT}/${path}`),
  );
  const cwd = folderWith({ 'key.gpg': Buffer.from(key, 'latin1'), signed, release, signature, forged: `${release}x` });
  const verify = async (...files: string[]) =>
    (await execa('gpgv', ['--keyring', './key.gpg', ...files], { cwd, reject: false })).exitCode;
  expect([await verify('signed'), await verify('signature', 'release'), await verify('signature', 'forged')]).toEqual([
    0, 0, 1,
  ]);
  expect(release).toContain(` ${sha256(index)} ${index.length} main/binary-`);
  expect(index).toContain('Package: agent\nVersion: 2:1.5-1\n');
  const [deb] = await bodies(`${ROOT}/${/Filename: (.*)/.exec(index)?.[1]}`);
  expect(index).toContain(sha256(Buffer.from(deb, 'latin1')));
});

test("for this host's apt, the mocks' key stands in only for a usable key of a mocked source", async () => {
  const { home, bodies } = await served({
    apt: {
      [ROOT]: { key_url: `${ROOT}/key.gpg`, packages: ['agent'] },
      'https://b.example': { key_url: `${ROOT}/b.asc` },
    },
  });
  const paths = ['key.gpg', 'InRelease', 'Packages', 'b.asc'];
  const [key, signed, index, wrong] = await bodies(...paths.map((path) => `${ROOT}/${path}`));
  const armored = await vendorKey();
  const dearmor = (text: string) => Buffer.from(text.trim().split('\n').slice(2, -2).join(''), 'base64');
  const binary = dearmor(armored);
  const verifier = readFileSync(join(home, 'mocks/gpgv'));
  const root = folderWith({
    ...{ gpgv: verifier, sqv: verifier, 'key.gpg': Buffer.from(key, 'latin1') },
    ...{ 'key-1.gpg': Buffer.from(key, 'latin1'), 'key-2.gpg': dearmor(wrong), 'wrong.asc': wrong, 'foreign-keys': '' },
    'apt.json': JSON.stringify({
      lists: [
        { name: ROOT, pattern: '.*_mocked_', signer: 1 },
        { pattern: 'b', signer: 2 },
      ],
    }),
    ...{ 'mocked/InRelease': signed, 'mocked/Packages': index, 'other/InRelease': signed, 'other/Packages': index },
    ...{ 'a.asc': armored, 'a.gpg': binary, 'armored.gpg': armored, 'empty.gpg': '', 'private.gpg': binary },
  });
  await execa(
    'sh',
    ['-ec', 'mkdir -p etc/apt var/lib/apt; chmod -R 755 .; chmod 600 private.gpg; chmod 622 foreign-keys'],
    { cwd: root },
  );
  const methods = ['gpgv', 'sqv'].map((name) => `Dir::Bin::Methods::${name} "${root}/${name}";`).join('');
  writeFileSync(join(root, 'conf'), `Dir "${root}/"; Dir::State::status "/dev/null"; ${methods}`);
  const updates = async (repository: string, keyFile: string) => {
    rmSync(join(root, 'var/lib/apt/lists'), { recursive: true, force: true });
    const source = `deb [signed-by=${root}/${keyFile}] copy:${root}/${repository} /\n`;
    writeFileSync(join(root, 'etc/apt/sources.list'), source);
    const env = { APT_CONFIG: join(root, 'conf') };
    const { exitCode, stderr } = await execa('apt-get', ['update'], { env, reject: false });
    expect(stderr).not.toContain('Traceback');
    return exitCode === 0;
  };
  const foreign = () => readFileSync(join(root, 'foreign-keys'), 'utf8');
  expect([await updates('mocked', 'key.gpg'), foreign()]).toEqual([true, '']);
  for (const usable of ['a.asc', 'a.gpg']) expect(await updates('mocked', usable), usable).toBe(true);
  expect(foreign()).toContain(ROOT);
  for (const unusable of ['wrong.asc', 'key-2.gpg', 'armored.gpg', 'empty.gpg', 'private.gpg', 'absent.gpg'])
    expect(await updates('mocked', unusable), unusable).toBe(false);
  expect([await updates('other', 'a.gpg'), await updates('other', 'key.gpg')]).toEqual([false, true]);
});

test("an unmocked source's key is left to the keyserver", async () => {
  const sources = {
    mocked: { source: `deb [arch=amd64] ${ROOT} $RELEASE main`, keyid: 'AAAA1111' },
    real: { source: 'deb https://real.example $RELEASE main', keyid: 'BBBB2222' },
  };
  const { home } = await served({ apt: { [ROOT]: {} } }, { 'user-data': configOf({ apt: { sources } }) });
  const code = `
import runpy
rewritten = runpy.run_path("gpg")["rewritten"]
open("fingerprint", "w").write("OURS")
for args in ("--recv-keys 0xBBBB2222", "--export aaaa1111", "--batch --recv-keys AAAA1111", "--export 0x9999aaaa1111"):
    print(*rewritten(args.split()))`;
  const { stdout } = await execa('python3', ['-c', code], { cwd: join(home, 'mocks') });
  expect(stdout.split('\n')).toEqual([
    '--recv-keys 0xBBBB2222',
    '--export aaaa1111',
    `--batch --import ${home}/mocks/key-0.gpg`,
    '--export OURS',
  ]);
});

test.each([
  ['', {}],
  ['apt-get install docker-ce=5:27.1.*', { version: '5:27.1.0' }],
  ['packages: [[docker-ce, "27.1"]]', { version: '27.1' }],
  ['systemctl enable --now docker.service', { services: ['docker'] }],
  ['systemctl start docker-app; systemctl start dokcer', {}],
  ['usermod -aG docker deploy', { users: ['docker'] }],
  ['groupadd docker\nusermod -aG docker deploy', {}],
  ['echo {} > /etc/docker/daemon.json', { folders: ['/etc/docker'] }],
])('a named package follows the config: %s', (text, expected) => {
  const plain = { name: 'docker-ce', version: '1.0.0', services: [], users: [], folders: [] };
  expect(withGuesses({ name: 'docker-ce' }, text)).toEqual({ ...plain, ...expected });
});
