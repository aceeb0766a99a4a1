import type { Finding } from '../../source/finding.js';
import type { MappedText } from '../../source/mapped-text.js';
import { type Fault, isCatchable, renderWarning } from '../faults.js';
import { LIMITS } from '../limits.js';
import { Cursor, IDENTIFIER } from './cursor.js';
import { parseExpression, parseLoop } from './expression.js';
import { nestTokens, removeIndent, stripSpace, type Token } from './template-tokens.js';
import type { Template, TemplatePart } from './tree.js';

// HCL reads text a line at a time, and that is as far as a `~` reaches.
const LINE_TEXT_END = /\$\$\{|%%\{|\$\{|%\{|\n|\r(?!\n)/g;
const QUOTED_TEXT_END = /\$\$\{|%%\{|\$\{|%\{|["\\\n\r]/g;
// After a `$` or `%` and one blank, HCL reads the line's end on its own, so a `~` leaves that blank.
const SEPARATE_LINE_END = /[$%][ \t\v\f](\r?)$/;
const LONE_RETURN = /\r(?!\n)/y;
const ESCAPE = /\\(?:[nrt"\\]|u[\da-fA-F]{4}|U(?:000[\da-fA-F]|0010)[\da-fA-F]{4})/y;
const LONGEST_QUOTE = 60;

export function parseTemplate(source: MappedText): Template {
  const cursor = new Cursor(source);
  const tokens: Token[] = [];
  const errors: Finding[] = [];
  const warnings: Finding[] = [];
  while (!cursor.atEnd && errors.length < LIMITS.findings) {
    const start = cursor.offset;
    cursor.startExpression();
    try {
      tokens.push(cursor.matchHere(LONE_RETURN) ? restAsText(cursor, warnings) : nextToken(cursor, LINE_TEXT_END));
    } catch (error) {
      if (!isCatchable(error)) throw error;
      errors.push(...error.findings);
      cursor.offset = start + 1;
    }
  }
  try {
    return { parts: nestTokens(stripSpace(tokens), cursor), errors, warnings };
  } catch (error) {
    // A directive that could not be read leaves its partner unmatched, which is no second fault.
    if (errors.length > 0) return { parts: [], errors, warnings };
    throw error;
  }
}

/** HCL's scanner gives up at a carriage return with no line feed, and takes the rest of the file as text. */
function restAsText(cursor: Cursor, warnings: Finding[]): Token {
  const at = cursor.here();
  const rest = cursor.text.slice(cursor.offset - 1);
  cursor.offset = cursor.text.length;
  const message = 'Terraform evaluates nothing after this carriage return, which has no line feed.';
  if (/[$%]\{/.test(rest)) warnings.push(renderWarning('lone-carriage-return', message, at, 'Remove it.'));
  return { kind: 'text', at, text: rest.replace(/([$%])\1\{/g, '$1{'), verbatim: true };
}

/** What follows an opening quote. */
export function parseQuoted(cursor: Cursor): TemplatePart[] {
  const tokens: Token[] = [];
  while (!cursor.matchHere(/"/y)) {
    if (cursor.atEnd || '\r\n'.includes(cursor.text.charAt(cursor.offset)))
      throw cursor.error('This string is not closed on its line.');
    tokens.push(nextToken(cursor, QUOTED_TEXT_END));
  }
  return nestTokens(stripSpace(tokens), cursor);
}

/** What follows `<<`. */
export function parseHeredoc(cursor: Cursor): TemplatePart[] {
  const at = cursor.here();
  const indented = cursor.matchHere(/-/y);
  const marker = cursor.matchHere(IDENTIFIER);
  if (!marker || !cursor.matchHere(/\r?\n/y)) throw cursor.expected('a name and a new line after "<<"');
  const end = new RegExp(`[^\\S\\n]*${marker}[^\\S\\n]*(?=\\n)`, 'y');
  const tokens: Token[] = [];
  while (!(cursor.text[cursor.offset - 1] === '\n' && cursor.matchHere(end))) {
    if (cursor.atEnd)
      throw cursor.error(
        'This heredoc is never closed.',
        at,
        `End it with ${marker} alone on a line, and a line break.`,
      );
    cursor.countTerm();
    tokens.push(nextToken(cursor, LINE_TEXT_END));
  }
  stripSpace(tokens);
  return nestTokens(indented ? removeIndent(tokens) : tokens, cursor);
}

function nextToken(cursor: Cursor, textEnd: RegExp): Token {
  const { text: source, offset } = cursor;
  if (source.startsWith('${', offset) || source.startsWith('%{', offset)) return parseSequence(cursor);
  if (source[offset] === '\r' && source[offset + 1] !== '\n')
    throw cursor.error('A carriage return stands alone here.', cursor.here(), 'Save the file with LF line ends.');
  const at = cursor.here();
  const isQuoted = textEnd === QUOTED_TEXT_END;
  let text = '';
  for (;;) {
    textEnd.lastIndex = cursor.offset;
    const { 0: stop = '', index = source.length } = textEnd.exec(source) ?? {};
    text += source.slice(cursor.offset, index);
    cursor.offset = index;
    if (stop === '\\') text += parseEscape(cursor);
    else if (stop === '$${' || stop === '%%{') {
      text += stop.slice(1);
      cursor.offset += stop.length;
    } else {
      const lineEnd = stop === '\n' ? SEPARATE_LINE_END.exec(text.slice(-3))?.[1] : undefined;
      if (lineEnd !== undefined && !isQuoted) {
        cursor.offset -= lineEnd.length;
        text = text.slice(0, text.length - lineEnd.length);
      } else if (stop === '\n' && !isQuoted) text += source[cursor.offset++];
      return { kind: 'text', at, text, verbatim: !isQuoted && cursor.source.spanAt(offset)?.verbatim === true };
    }
  }
}

function parseEscape(cursor: Cursor): string {
  const written = cursor.matchHere(ESCAPE) ?? '';
  if (written.length === 2) return JSON.parse(`"${written}"`);
  const code = Number.parseInt(written.slice(2), 16);
  if (code < 0xd800 || code > 0xdfff) return String.fromCodePoint(code);
  throw cursor.error('This backslash starts no valid escape.', cursor.here(), 'Write \\\\ for a backslash.');
}

/** `${...}` or `%{...}`. */
function parseSequence(cursor: Cursor): Token {
  const start = cursor.offset;
  const at = cursor.here();
  const stripsBefore = cursor.matchHere(/..~?/y)?.length === 3;
  try {
    return cursor.nested(() => {
      const expression = cursor.text[start] === '$' ? parseExpression(cursor) : undefined;
      const directive = expression ? undefined : parseDirective(cursor);
      const stripsAfter = cursor.take('~}');
      if (!stripsAfter) cursor.expect('}');
      if (!expression) return { ...directive, at, stripsBefore, stripsAfter } as Token;
      const source = cursor.text.slice(start, cursor.offset);
      return { kind: 'interpolation', at, expression, source, stripsBefore, stripsAfter };
    }, false);
  } catch (error) {
    if (!isCatchable(error) || error.findings[0]?.rule !== 'terraform-syntax') throw error;
    cursor.offset = start;
    throw unescaped(cursor, error) ?? error;
  }
}

function parseDirective(cursor: Cursor): Partial<Token> {
  if (cursor.takeWord('if')) return { kind: 'if', condition: parseExpression(cursor) };
  if (cursor.takeWord('for')) return { kind: 'for', ...parseLoop(cursor) };
  for (const kind of ['else', 'endif', 'endfor'] as const) if (cursor.takeWord(kind)) return { kind };
  throw cursor.expected('if, else, endif, for or endfor');
}

/** The usual cause of a sequence that does not parse is that it was meant for the shell. */
function unescaped(cursor: Cursor, cause: Fault): Fault | undefined {
  const ahead = cursor.text.slice(cursor.offset, cursor.offset + LONGEST_QUOTE);
  // An expression that goes on for several lines is Terraform's, and its own error has the better line.
  if (/^.\{~?\s*(?:(?:if|for)\s|[\w-]+\(|\n)/.test(ahead)) return undefined;
  const written = /^[^}\r\n]*\}?/.exec(ahead)?.[0] ?? ahead;
  const reading = written.startsWith('$') ? 'an expression' : 'a directive';
  const fault = cursor.error(
    `Terraform reads ${written} as ${reading}, and it is not a valid one.`,
    cursor.here(),
    `If it is meant for the guest, write ${written.charAt(0)}${written}.`,
  );
  for (const finding of fault.findings) Object.assign(finding, { rule: 'template-escape', evidence: cause.message });
  return fault;
}
