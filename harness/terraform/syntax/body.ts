import type { Location } from '../../source/location.js';
import type { MappedText } from '../../source/mapped-text.js';
import { Cursor } from './cursor.js';
import { parseExpression } from './expression.js';
import { parseQuoted } from './template.js';
import type { Block, Body, Expression } from './tree.js';

/** A .tf or .tfvars file. */
export function parseBody(source: MappedText): Body {
  const cursor = new Cursor(source);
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
    const at = cursor.here();
    cursor.startExpression();
    const name = cursor.identifier('an argument or a block');
    if (cursor.take('=')) {
      const earlier = body.attributes.get(name);
      if (earlier) throw cursor.error(`"${name}" is already set on line ${earlier.at.line}.`, at);
      body.attributes.set(name, { at, expression: parseExpression(cursor) });
    } else body.blocks.push(parseBlock(cursor, name, at));
    if (!cursor.sees('\n') && !cursor.sees('}') && !cursor.atEnd) throw cursor.expected('a new line');
  }
  return body;
}

function parseBlock(cursor: Cursor, type: string, at: Location): Block {
  const labels: string[] = [];
  while (!cursor.take('{')) labels.push(cursor.take('"') ? parseLabel(cursor) : cursor.identifier('"=" or "{"'));
  const body = cursor.nested(() => parseItems(cursor));
  if (!cursor.take('}')) throw cursor.error(`This ${type} block is never closed.`, at);
  return { at, type, labels, ...body };
}

function parseLabel(cursor: Cursor): string {
  const [part, ...more] = parseQuoted(cursor);
  if (more.length > 0 || (part && part.kind !== 'text')) throw cursor.error('A block label must be plain text.');
  return part?.text ?? '';
}
