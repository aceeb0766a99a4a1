import type { Command, Option } from 'commander';
import { createContext } from '../../harness/cli/context.js';
import { createProgram } from '../../harness/cli/program.js';
import { code, codes, page, table } from './markdown.js';

export function cliPage(): string {
  const program = createProgram(createContext({}, new AbortController().signal));
  const commands = program.commands.flatMap((each) => (each.commands.length > 0 ? each.commands : [each]));
  const nameOf = (command: Command): string =>
    [command.parent, command]
      .map((each) => (each === program ? '' : each?.name()))
      .join(' ')
      .trim();

  const usages = commands.map((command) => [
    code(`${nameOf(command)} ${command.usage().replace('[options]', '').trim()}`.trim()),
    command.description(),
    command.registeredArguments.map((each) => `${code(each.name())}: ${each.description}`).join('; '),
  ]);
  // A flag that several commands share has one row.
  const flags = new Map<string, { option: Option; names: string[] }>();
  for (const command of commands) {
    for (const option of command.options.filter(({ hidden }) => !hidden)) {
      const key = `${option.flags} ${option.description}`;
      flags.set(key, { option, names: [...(flags.get(key)?.names ?? []), nameOf(command)] });
    }
  }
  const rows = [...flags.values()].map(({ option, names }) => [
    code(option.flags),
    names.join(', '),
    option.description + (option.argChoices ? `: ${codes(option.argChoices)}` : ''),
    option.envVar && code(option.envVar),
  ]);

  return page(
    'The command line',
    'harness/cli/',
    '[Run and debug](../cli.md) shows these in use. `bootcheck COMMAND --help` prints the same, with examples.',
    '## Commands',
    table(['command', 'does', 'takes'], usages),
    '## Flags',
    table(['flag', 'of', 'meaning', 'variable'], rows),
    '## Exit codes and environment',
    `\`\`\`\n${/^Exit codes:.*/ms.exec(helpOf(program))?.[0]}\`\`\``,
  );
}

function helpOf(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}
