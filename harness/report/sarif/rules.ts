import type { ReportingDescriptor } from 'sarif';
import { isRuleId, RULES } from '../../rules/catalogue.js';
import { ENTRIES } from '../../rules/manual/pages.js';

/** Each rule's traits from the catalogue, and its words from the manual. */
export function describeRules(ids: readonly string[]): ReportingDescriptor[] {
  const entries = new Map(ENTRIES);
  return ids.map((id) => {
    const entry = entries.get(id);
    if (!entry || !isRuleId(id)) return { id };
    const [meaning, advice] = [withoutLinks(entry[0]), withoutLinks(entry[1])];
    const { severity, stage } = RULES[id];
    return {
      id,
      shortDescription: { text: meaning.split(/(?<=\.) (?=[A-Z])/)[0] ?? id },
      fullDescription: { text: meaning },
      help: { text: advice },
      defaultConfiguration: { level: severity },
      properties: { tags: ['cloud-init', stage] },
    };
  });
}

function withoutLinks(text: string): string {
  return text.replace(/\[([^\]]+)\]\([\w./#-]+\)/g, '$1');
}
