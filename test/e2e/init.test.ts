import { expect, test } from 'vitest';
import { bootcheck, bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';

test('a bare run finds and passes what init wrote, with and without a config', async () => {
  const config =
    '#cloud-config\nhostname: web\ntimezone: Asia/Tokyo\nusers: [default, bob]\nwrite_files: [{path: /etc/a}]\n';
  const cwd = folderWith({ 'my.yaml': config });
  expect((await bootcheck(['init'], { cwd })).exitCode).toBe(0);
  expect((await bootcheck(['init', 'my.yaml'], { cwd })).exitCode).toBe(0);

  const { exitCode, results } = await bootcheckJson(['run', '--strict'], { cwd });
  expect(results.flatMap(({ findings }) => findings)).toEqual([]);
  expect(results.map(({ name, checks }) => [name, ...checks.map((check) => `${check.name} ${check.outcome}`)])).toEqual(
    [
      [
        'example',
        'package nginx passed',
        'file /var/www/html/index.html passed',
        'service nginx passed',
        'http / passed',
      ],
      ['my', 'file /etc/a passed', 'user bob passed', 'hostname web passed', 'timezone Asia/Tokyo passed'],
    ],
  );
  expect(exitCode).toBe(0);
});
