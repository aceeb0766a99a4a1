import type { RuleId } from '../catalogue.js';

/** In Markdown, with links that start at docs/rules/. The first sentence of `meaning` can stand alone. */
export type Entry = [meaning: string, advice: string];

export interface Page {
  title: string;
  about: string;
  /** By their headings. */
  sections: Record<string, { [Id in RuleId]?: Entry }>;
}
