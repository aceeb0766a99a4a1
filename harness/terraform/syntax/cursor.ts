import type { Location } from '../../source/location.js';
import type { MappedText } from '../../source/mapped-text.js';
import { type Fault, syntaxFault } from '../faults.js';
import { checkNesting, LIMITS, pastLimit } from '../limits.js';

export const IDENTIFIER = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const LINE_COMMENT = /(?:#|\/\/)[^\n]*/y;

/** Characters that cannot be told by looking at them, or that editors and web pages put in. */
const CHARACTER_NAMES: Record<string, string> = {
  '\n': 'the end of the line',
  '\r': 'a carriage return with no line feed',
  '\t': 'a tab',
  ' ': 'a space',
  '"': 'a quote',
  "'": 'a single quote',
  '\u00a0': 'a no-break space',
  '\u200b': 'a zero-width space',
  '\u201c': 'a typographic quote',
  '\u201d': 'a typographic quote',
  '\ufeff': 'a byte order mark',
};

/** A position in HCL source, with the small moves that the parsers share. */
export class Cursor {
  readonly text: string;
  offset: number;
  /** Where each comment that was skipped ends, by its start. */
  readonly comments = new Map<number, number>();
  /** In a body and in an object a line's end ends the expression; inside brackets it is space. */
  #linesMatter = false;
  #depth = 0;
  #terms = 0;
  #line?: { at: Location; start: number; end: number };

  constructor(readonly source: MappedText) {
    this.text = source.text;
    this.offset = this.text.startsWith('\ufeff') ? 1 : 0;
  }

  get atEnd(): boolean {
    return this.offset >= this.text.length;
  }

  /** Everything on one line shares one Location, which keeps a large template small. */
  here(): Location {
    const line = this.#line;
    if (line && this.offset >= line.start && this.offset <= line.end) return line.at;
    const end = this.text.indexOf('\n', this.offset);
    const at = this.source.locate(this.offset) ?? { file: '' };
    this.#line = { at, start: this.offset, end: end < 0 ? this.text.length : end };
    return at;
  }

  skipSpace(acrossLines: boolean = !this.#linesMatter): void {
    for (;;) {
      const character = this.text[this.offset];
      if (character === ' ' || character === '\t' || (acrossLines && character === '\n')) this.offset++;
      else if (character === '\r' && this.text[this.offset + 1] === '\n') this.offset++;
      else if (!((character === '#' || character === '/') && this.#skipComment())) return;
    }
  }

  #skipComment(): boolean {
    const start = this.offset;
    if (this.text.startsWith('/*', start)) {
      const end = this.text.indexOf('*/', start + 2);
      if (end < 0) throw this.error('This comment is never closed.');
      this.offset = end + 2;
    } else if (!this.matchHere(LINE_COMMENT)) return false;
    this.comments.set(start, this.offset);
    return true;
  }

  /** Takes what a sticky pattern matches at this very position. */
  matchHere(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    if (!pattern.test(this.text)) return undefined;
    const matched = this.text.slice(this.offset, pattern.lastIndex);
    this.offset = pattern.lastIndex;
    return matched;
  }

  match(pattern: RegExp): string | undefined {
    this.skipSpace();
    return this.matchHere(pattern);
  }

  sees(token: string): boolean {
    this.skipSpace();
    return this.text.startsWith(token, this.offset);
  }

  take(token: string): boolean {
    if (!this.sees(token)) return false;
    this.offset += token.length;
    return true;
  }

  takeWord(word: string): boolean {
    const start = this.offset;
    if (this.match(IDENTIFIER) === word) return true;
    this.offset = start;
    return false;
  }

  expect(token: string): void {
    if (!this.take(token)) throw this.expected(`"${token}"`);
  }

  identifier(what = 'a name'): string {
    const name = this.match(IDENTIFIER);
    if (name === undefined) throw this.expected(what);
    return name;
  }

  /** An argument, or a sequence at the top of a template, starts here. */
  startExpression(): void {
    this.#terms = 0;
  }

  countTerm(): void {
    if (++this.#terms <= LIMITS.terms) return;
    throw pastLimit(`This expression is past the limit of ${LIMITS.terms.toLocaleString('en')} terms.`, this.here());
  }

  /** Parses one level further in. */
  nested<Result>(parse: () => Result, linesMatter: boolean = this.#linesMatter): Result {
    const outer = this.#linesMatter;
    this.#linesMatter = linesMatter;
    try {
      checkNesting(++this.#depth, this.here());
      return parse();
    } finally {
      this.#depth--;
      this.#linesMatter = outer;
    }
  }

  expected(what: string): Fault {
    const code = this.text.codePointAt(this.offset);
    if (code === 0) return this.error('The file has NUL bytes, as UTF-16 does, and Terraform reads only UTF-8.');
    return this.error(`Expected ${what}, but found ${code === undefined ? 'the end of the file' : nameOf(code)}.`);
  }

  error(message: string, at: Location = this.here(), fix?: string): Fault {
    return syntaxFault(message, at, fix);
  }
}

function nameOf(code: number): string {
  const name = CHARACTER_NAMES[String.fromCodePoint(code)];
  if (name) return name;
  if (code > 0x20 && code < 0x7f) return `"${String.fromCodePoint(code)}"`;
  return `the character U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
}
