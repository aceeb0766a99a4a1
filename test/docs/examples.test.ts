// A `console` example is run on fixtures/. One that needs a guest is judged again from the evidence of a real boot.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatResult } from '../../harness/report/terminal.js';
import { Draft } from '../../harness/results/draft.js';
import { finishResult } from '../../harness/results/result.js';
import { COMMANDS, fixture } from '../commands/explaining.js';
import { repositoryWith } from '../diff/repository.js';
import { planIn, replayBoot } from '../judge/replay.js';
import { SCHEMA_FILE } from '../lint/linting.js';
import { ROOT } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { blocks, read } from '../support/manual.js';

/** The fixtures say in comments what is right. */
const LABEL = / +# (error|warning|machine) [a-z-]+/g;
const examples = blocks('console');

/** An example shows runs of whole lines, in their order, with `...` between them. */
function expectToShow(printed: string, shown: string) {
  let rest = `\n${printed}\n`;
  for (const lines of shown.split(/^ *\.\.\.\n/m)) {
    expect(rest).toContain(`\n${lines}`);
    rest = rest.slice(rest.indexOf(`\n${lines}`) + lines.length);
  }
}

/** A checkout of fixtures/, with an edit that is not committed. */
function checkout() {
  const root = folderWith();
  cpSync(join(import.meta.dirname, 'fixtures'), root, { recursive: true });
  cpSync(COMMANDS, join(root, 'cloud-init.tar.gz'));
  cpSync(fixture('commands.yaml'), join(root, 'app.yaml'));
  const repository = repositoryWith({}, root);
  repository.write({ 'infra/setup.sh': read('test/docs/fixtures/infra/setup.sh').replace('nginx', 'nginx jq') });
  return repository;
}

test.concurrent.each(examples.filter(({ from }) => !from))('$page shows what its command prints', async ({ text }) => {
  const [, line, shown] = /^\$ bootcheck (.*)\n([\s\S]+)/.exec(text);
  const { stdout } = await checkout().run(line.split(' '), { env: { BOOTCHECK_SCHEMA: SCHEMA_FILE } });
  expectToShow(stdout.replace(/ +[\d.]+s$/m, ''), shown);
});

test.each(examples.filter(({ from }) => from))('$page shows the verdict on $from', async ({ from, text }) => {
  const draft = new Draft(await planIn(join(ROOT, from)));
  draft.add({ findings: (await replayBoot(from.split('/').at(-1))).findings });
  const printed = formatResult(finishResult(draft, {}), { color: false });
  expectToShow(printed.replaceAll(`${from}/`, '').replace(LABEL, ''), text);
});

test.each(blocks('yaml').filter(({ from }) => from))('$page quotes $from', ({ from, text }) => {
  expectToShow(read(from), text);
});
