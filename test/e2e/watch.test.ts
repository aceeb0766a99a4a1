import { expect, test } from 'vitest';
import { untilProgress } from '../support/running.js';
import { guestNames } from '../support/sandbox.js';
import { watching } from '../support/watching.js';

const template = (command: string) => `#cloud-config\nruncmd:\n  - ${command}\n`;
const scenario = (word: string) =>
  `user_data: c.tftpl\nvar_files: [v.tfvars]\nchecks:\n  - {file: /srv/word, content: ${word}}\n`;

test('--watch boots for a changed config, only checks for changed checks, and leaves nothing', async () => {
  const name = `watched${process.pid}`;
  const { command, save, nextResult } = watching({
    'c.tftpl': template('sleep 600'),
    'v.tfvars': 'word = "one"\n',
    [`${name}.scenario.yaml`]: scenario('two'),
  });

  // The first run would never end, so a verdict shows that it was cancelled.
  await untilProgress(command, /waiting for cloud-init/);
  save('c.tftpl', template('echo ${word} >> /srv/word'));
  const first = await nextResult();
  expect(first.findings).toMatchObject([{ rule: 'check-failed' }]);

  const mistake = untilProgress(command, /scenario\.yaml:1: unknown key/);
  save(`${name}.scenario.yaml`, 'user_dta: c.tftpl\n');
  await mistake;
  save(`${name}.scenario.yaml`, scenario('one'));
  expect(await nextResult()).toMatchObject({ outcome: 'passed', findings: [], guest: { name: first.guest.name } });

  save('v.tfvars', 'word = "three"\n');
  const third = await nextResult();
  expect(third.findings[0].message).toContain('got "three"');
  expect(third.guest.name).not.toBe(first.guest.name);

  command.kill('SIGINT');
  expect((await command).exitCode).toBe(130);
  expect((await guestNames()).filter((guest) => guest.includes(name))).toEqual([]);
});

test('a spare has the packages and nothing else of an earlier boot, and the report says so', async () => {
  const config = (packages: string, ...commands: string[]) =>
    `#cloud-config\npackages: [${packages}]\nruncmd:\n${commands.map((command) => `  - ${command}\n`).join('')}`;
  const watch = watching({ 'c.yaml': config('hello', 'touch /srv/first') }, ['c.yaml']);
  const cold = await watch.nextResult();
  expect(cold.outcome).toBe('passed');
  expect(cold.notes.join()).not.toContain('ahead');

  const spare = await watch.spare();
  const installedAhead = 'grep -q "hello is already the newest" /var/log/cloud-init-output.log';
  watch.save('c.yaml', config('hello', installedAhead, 'ls /srv/first', 'hello'));
  const warm = await watch.nextResult();
  expect(warm).toMatchObject({ guest: { name: spare }, findings: [{ rule: 'command-failed', line: 5 }] });
  expect(warm.notes).toContainEqual(expect.stringMatching(/^installed ahead of this boot.*: hello\./));

  await watch.spare();
  watch.save('c.yaml', config('jq', 'test ! -e /usr/bin/hello'));
  const other = await watch.nextResult();
  expect(other).toMatchObject({ outcome: 'passed', findings: [] });
  expect(other.notes.join()).not.toContain('installed ahead');

  const made = await watch.guests();
  watch.command.kill('SIGINT');
  await watch.command;
  expect(await watch.guests()).toEqual([]);
  expect((await guestNames()).filter((name) => made.includes(name))).toEqual([]);
});
