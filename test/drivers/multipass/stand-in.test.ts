import { expect, test } from 'vitest';
import { installMultipass } from '../../support/multipass/install.js';
import { rewrite, vendorData } from '../../support/multipass/rewrite.mjs';
import { recorded, replay } from '../../support/multipass/transcripts.js';

test('answers as the real program does without a daemon', async () => {
  const multipass = await installMultipass({ daemon: 'never-ran' });
  await replay(multipass, 'version: daemon never ran', 'list: daemon never ran');
  multipass.configure({ daemon: 'down' });
  await replay(
    multipass,
    ...['version', 'list', 'exec', 'launch', 'delete --purge'].map((verb) => `${verb}: daemon down`),
  );
});

test('answers as the real program does without instances', async () => {
  const multipass = await installMultipass({ offline: true });
  await replay(multipass, 'version: daemon up', 'list: empty', 'info: empty');
  await replay(
    multipass,
    ...['info', 'exec', 'start', 'stop', 'delete', 'clone', 'transfer'].map((verb) => `${verb}: missing instance`),
  );
});

test('refuses the launches that the real program refuses', async () => {
  const cases = [
    ...[
      'bad name',
      'bad YAML',
      'bad --timeout',
      'missing --cloud-init file',
      'memory too small',
      'image index unreachable',
    ],
    ...['shell script', 'shell script with colons', 'MIME multipart', 'gzip'].map((kind) => `${kind} as user-data`),
  ];
  await replay(await installMultipass({ offline: true }), ...cases.map((name) => `launch: ${name}`));
});

test('rewrites user-data to the byte as the real program does', () => {
  const { stdinData } = recorded('launch: ok, jinja header and quoted modes, blueprint index unreachable');
  const [inGuest] = recorded('guest view: jinja header and quoted modes').stdout.split('---\n');
  expect(rewrite(stdinData, 'ssh-rsa AAAAKEY ubuntu@localhost')).toBe(inGuest);
});

test('adds the header and the vendor data that the real program adds', () => {
  const { stdout } = recorded('guest view: headerless config');
  const headerless =
    'cloud_final_modules: [final_message]\nwrite_files:\n  - {path: /etc/t-headerless, content: applied}\n';
  expect(stdout).toContain(`${rewrite(headerless, '')}applied\n${vendorData('ssh-rsa KEY ubuntu@localhost')}`);
});
