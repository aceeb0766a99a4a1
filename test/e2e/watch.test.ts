import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bootcheck } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { untilProgress } from '../support/running.js';
import { guestNames } from '../support/sandbox.js';

const template = (command: string) => `#cloud-config\nruncmd:\n  - ${command}\n`;
const scenario = (word: string) =>
  `user_data: c.tftpl\nvar_files: [v.tfvars]\nchecks:\n  - {file: /srv/word, content: ${word}}\n`;

test('--watch boots for a changed config, only checks for changed checks, and leaves nothing', async ({
  onTestFinished,
}) => {
  const name = `watched${process.pid}`;
  const cwd = folderWith({
    'c.tftpl': template('sleep 600'),
    'v.tfvars': 'word = "one"\n',
    [`${name}.scenario.yaml`]: scenario('two'),
  });
  const save = (file: string, text: string) => writeFileSync(join(cwd, file), text);
  const command = bootcheck(['run', '--watch', '--json'], { cwd });
  onTestFinished(() => void command.kill());
  let printed = '';
  command.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  const results = () => (printed.match(/^\{$.*?^\}$/gms) ?? []).map((text) => JSON.parse(text).results[0]);
  const result = async (count: number) => {
    await expect.poll(() => results().length, { timeout: 120_000 }).toBe(count);
    return results()[count - 1];
  };

  // The first run would never end, so a verdict shows that it was cancelled.
  await untilProgress(command, /waiting for cloud-init/);
  save('c.tftpl', template('echo ${word} >> /srv/word'));
  const first = await result(1);
  expect(first.findings).toMatchObject([{ rule: 'check-failed' }]);

  const mistake = untilProgress(command, /scenario\.yaml:1: unknown key/);
  save(`${name}.scenario.yaml`, 'user_dta: c.tftpl\n');
  await mistake;
  save(`${name}.scenario.yaml`, scenario('one'));
  expect(await result(2)).toMatchObject({ outcome: 'passed', findings: [], guest: { name: first.guest.name } });

  save('v.tfvars', 'word = "three"\n');
  const third = await result(3);
  expect(third.findings[0].message).toContain('got "three"');
  expect(third.guest.name).not.toBe(first.guest.name);

  command.kill('SIGINT');
  expect((await command).exitCode).toBe(130);
  expect((await guestNames()).filter((guest) => guest.includes(name))).toEqual([]);
});
