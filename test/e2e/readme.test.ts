import { expect, test } from 'vitest';
import { bootcheck } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { blocks, read } from '../support/manual.js';

const SCENARIO = 'scenarios/nginx/scenario.yaml';
const TEMPLATE = 'scenarios/nginx/cloud-init.yaml.tftpl';

test("the README's failing run is what a real boot prints", async () => {
  const [headline, ...shown] = blocks('text')[0].text.trimEnd().split('\n');
  const [, number, added] = /^ *> (\d+) \| (.*)$/m.exec(shown.join('\n'));
  const template = read(TEMPLATE)
    .split('\n')
    .toSpliced(Number(number) - 1, 0, added)
    .join('\n');
  const cwd = folderWith({ [SCENARIO]: read(SCENARIO), [TEMPLATE]: template });

  const { stdout, exitCode } = await bootcheck(['run', 'nginx'], { cwd });
  const printed = stdout.split('\n');
  // The guest and the time are this host's.
  expect(printed[0].split('  ')[0]).toBe(headline.split('  ')[0]);
  expect(printed.slice(1, shown.length + 1)).toEqual(shown);
  expect(exitCode).toBe(1);
});
