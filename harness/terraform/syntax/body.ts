import type { Location } from '../../source/location.js';
import type { MappedText } from '../../source/mapped-text.js';
import { Cursor } from './cursor.js';
import { parseExpression } from './expression.js';
import { parseQuoted } from './template.js';
import type { Block, Body, Expression } from './tree.js';

/** A .tf or .tfvars file. */
export function parseBody(source: MappedText, cursor = new Cursor(source)): Body {
  const body = cursor.nested(() => parseItems(cursor), true);
  if (!cursor.atEnd) throw cursor.expected('an argument or a block');
  return body;
}

/** A text that is one expression and nothing else. */
export function parseLoneExpression(source: MappedText): Expression {
  const cursor = new Cursor(source);
  const expression = parseExpression(cursor);
  cursor.skipSpace();
  if (!cursor.atEnd) throw cursor.expected('the end of the value');
  return expression;
}

function parseItems(cursor: Cursor): Body {
  const body: Body = { attributes: new Map(), blocks: [] };
  for (cursor.skipSpace(true); !cursor.atEnd && !cursor.sees('}'); cursor.skipSpace(true)) {
    parseItem(cursor, body);
    if (!cursor.sees('\n') && !cursor.atEnd) throw cursor.expected('a new line');
  }
  return body;
}

function parseItem(cursor: Cursor, body: Body): void {
  const at = cursor.here();
  cursor.startExpression();
  const name = cursor.identifier('an argument or a block');
  if (cursor.take('=')) {
    const earlier = body.attributes.get(name);
    if (earlier) throw cursor.error(`"${name}" is already set on line ${earlier.at.line}.`, at);
    body.attributes.set(name, { at, expression: parseExpression(cursor) });
  } else body.blocks.push(parseBlock(cursor, name, at));
}

function parseBlock(cursor: Cursor, type: string, at: Location): Block {
  const labels: string[] = [];
  while (!cursor.take('{')) labels.push(cursor.take('"') ? parseLabel(cursor) : cursor.identifier('"=" or "{"'));
  const isOneLine = !cursor.sees('\n') && !cursor.sees('}') && !cursor.atEnd;
  const body = cursor.nested(() => (isOneLine ? parseOneLine(cursor, at) : parseItems(cursor)));
  if (!cursor.take('}')) throw cursor.error(`This ${type} block is never closed.`, at);
  return { at, type, labels, ...body };
}

function parseOneLine(cursor: Cursor, at: Location): Body {
  const body: Body = { attributes: new Map(), blocks: [] };
  parseItem(cursor, body);
  if (body.blocks.length === 0 && cursor.sees('}')) return body;
  const message = 'A block that starts on the line of its "{" holds one argument, and ends on that line.';
  throw cursor.error(message, at, 'Start a new line after "{", after each argument and before "}".');
}

function parseLabel(cursor: Cursor): string {
  const [part, ...more] = parseQuoted(cursor);
  if (more.length > 0 || (part && part.kind !== 'text')) throw cursor.error('A block label must be plain text.');
  return part?.text ?? '';
}
