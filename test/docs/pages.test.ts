import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createContext } from '../../harness/cli/context.js';
import { createProgram } from '../../harness/cli/program.js';
import { validateScenario } from '../../harness/scenario/validate.js';
import { ROOT } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { blocks, filesIn, PAGES, read, spans } from '../support/manual.js';

const program = () => createProgram(createContext({}, new AbortController().signal));
const shellLines = blocks('sh').flatMap(({ text }) => text.split('\n'));
const code = [...shellLines, ...spans().map(({ text }) => text)];
const allIn = (texts: string[], pattern: RegExp) => [
  ...new Set(texts.flatMap((text) => [...text.matchAll(pattern)].map(([, found]) => found))),
];

/** What the command line's parser has against these arguments. No command is run. */
async function complaintAbout(line: string) {
  const args = (line.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/^['"]|['"]$/g, ''));
  const accepted = new Error();
  const root = program().hook('preAction', () => Promise.reject(accepted));
  const silence = (command) => command.configureOutput({ writeOut() {}, writeErr() {} }).commands.forEach(silence);
  silence(root);
  const error = await root.parseAsync(args, { from: 'user' }).catch((thrown) => thrown);
  // Prose names a command without its target, and a flag without its value.
  return error === accepted || /^commander\.(help|missingArgument|optionMissingArgument)/.test(error.code)
    ? []
    : [`${line}: ${error.message}`];
}

test.each(blocks('yaml'))('the YAML in $page is a valid scenario, list of checks or hook', async ({ text }) => {
  const data = parse(text);
  if (data.repos) {
    const [{ id, args }] = data.repos[0].hooks;
    const hook = parse(read('.pre-commit-hooks.yaml')).find((each) => each.id === id);
    expect(await complaintAbout([...hook.entry.split(' ').slice(1), ...args].join(' '))).toEqual([]);
  } else {
    expect(() => validateScenario(Array.isArray(data) ? { checks: data } : data, () => undefined)).not.toThrow();
  }
});

test('the TypeScript in the manual compiles', async () => {
  const examples = blocks('ts').map(({ text }, index) => [`example-${index}.mts`, text]);
  const paths = {
    bootcheck: [join(ROOT, 'harness/index.ts')],
    'bootcheck/vitest': [join(ROOT, 'harness/vitest/index.ts')],
  };
  const { compilerOptions } = JSON.parse(read('tsconfig.json'));
  const config = {
    compilerOptions: { ...compilerOptions, paths, rootDir: '/', emitDeclarationOnly: false, declaration: false },
  };
  const cwd = folderWith({ ...Object.fromEntries(examples), 'tsconfig.json': JSON.stringify(config) });
  symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(cwd, 'node_modules'));
  const { stdout, exitCode } = await execa(join(ROOT, 'node_modules/.bin/tsc'), ['--noEmit'], { cwd, reject: false });
  expect(examples).not.toEqual([]);
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 0 });
});

test('the command lines in the manual, the help and the workflows are accepted', async () => {
  const help = filesIn('harness/cli', '.ts').flatMap((file) => read(file).match(/(?<=^ {2})bootcheck [^`\n]*/gm) ?? []);
  const steps = filesIn('examples', '.yml')
    .flatMap((file) => Object.values(parse(read(file)).jobs)[0].steps)
    .map((step) => step.run ?? step.bash ?? '');
  const lines = [
    ...allIn([...code, ...help, ...steps], /(?:^|npx |--no-install |\$\()bootcheck ([a-z].*?)(?= {2}| [|#]|\\\||$)/g),
    ...allIn(code, /^((?:run|render|lint|init|shell|verify|list|clean|doctor|sandbox \w+) --[^\\|]*)/g),
  ];
  expect(lines.length).toBeGreaterThan(40);
  expect(await complaintAbout('run --keep sometimes')).toHaveLength(1);
  expect((await Promise.all(lines.map(complaintAbout))).flat()).toEqual([]);
});

test("the manual names only files, make's targets and variables that exist", () => {
  const paths = allIn(code, /(?:^| )((?:harness|test|bench|stress|scripts|examples|\.github)\/[a-z\d/._-]*)(?= |$)/g);
  expect(paths).toContain('harness/run.ts');
  expect(paths.filter((path) => !path.endsWith('.scenario.yaml') && !existsSync(join(ROOT, path)))).toEqual([]);

  const targets = allIn(code, /^make ([a-z-]+)/g);
  expect(targets).toContain('run');
  expect(targets.filter((target) => !read('Makefile').includes(`\n${target}:`))).toEqual([]);

  const ofFlags = program().commands.flatMap(({ options }) => options.map(({ envVar }) => envVar));
  const known = [...[...filesIn('harness', '.ts'), ...filesIn('test', '.ts')].map(read), ...ofFlags].join('\n');
  expect(allIn(code, /\b(BOOTCHECK_[A-Z_]+)/g).filter((name) => !known.includes(name))).toEqual([]);
});

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const anchors = (path: string) =>
    (read(path).match(/^#+ .*/gm) ?? []).map((title) =>
      title
        .toLowerCase()
        .replace(/^#+ |[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
