import { printable } from '../source/printable.js';
import { withoutCommands } from './inert.js';

/** HTML or XML that is ready to be written. */
export class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

/** A template whose values stay text, in elements and in double-quoted attributes, unless they are Markup already. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...values.map(textOf)));
}

function characterReference(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (content === false || content === undefined) return '';
  if (typeof content === 'object') return content.map(textOf).join('');
  const escaped = printable(String(content)).replace(/[&<>"]/g, (character) => ENTITIES[character] ?? '');
  return withoutCommands(escaped, characterReference);
}
