import { isRuleId, RULES } from '../../harness/rules/catalogue.js';
import { RULE_PAGES } from '../../harness/rules/manual/pages.js';
import { code, page, table } from './markdown.js';

const SOURCE = 'harness/rules/';

export function rulePages(): Record<string, string> {
  const pages = Object.entries(RULE_PAGES);
  const index = page(
    'Rules',
    SOURCE,
    'Every finding has a rule, whose id does not change. An `error` gives exit 1, and a `warning` does so only under ' +
      "`--strict`. A `machine` error is not the user-data's fault, and gives exit 3. You can " +
      '[accept a finding](../blame.md#accept-a-finding) on purpose.',
    pages.map(([name, { title }]) => `- [${title}](${name}.md)`).join('\n'),
  );
  const written = pages.map(([name, { title, about, sections }]) => {
    const tables = Object.entries(sections).flatMap(([heading, entries], _, all) => [
      all.length > 1 ? `## ${heading}` : '',
      table(
        ['rule', 'level', 'meaning', 'what to do'],
        Object.entries(entries).map(([id, entry]) => [code(id), levelOf(id), ...entry]),
      ),
    ]);
    return [`docs/rules/${name}.md`, page(title, SOURCE, about, ...tables)];
  });
  return { 'docs/rules/README.md': index, ...Object.fromEntries(written) };
}

function levelOf(id: string): string | undefined {
  return isRuleId(id) ? (RULES[id].fault ?? RULES[id].severity) : undefined;
}
