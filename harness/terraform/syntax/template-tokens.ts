import type { Location } from '../../source/location.js';
import { checkNesting } from '../limits.js';
import type { Cursor } from './cursor.js';
import type { Expression, Interpolation, Loop, TemplatePart, TextPart } from './tree.js';

type Directive = { at: Location } & (
  | { kind: 'if'; condition: Expression }
  | (Loop & { kind: 'for' })
  | { kind: 'else' | 'endif' | 'endfor' }
);

/** A template as it is written, before its directives are paired. */
export type Token = TextPart | ((Interpolation | Directive) & { stripsBefore: boolean; stripsAfter: boolean });

const SPACE = /\p{White_Space}/u;

/** Go's idea of white space, which unlike JavaScript's has U+0085 and lacks U+FEFF. */
export function leadingSpace(text: string): number {
  let count = 0;
  while (SPACE.test(text.charAt(count))) count++;
  return count;
}

export function lengthBeforeSpace(text: string): number {
  let length = text.length;
  while (SPACE.test(text.charAt(length - 1))) length--;
  return length;
}

/** Applies each `~`. */
export function stripSpace(tokens: Token[]): Token[] {
  tokens.forEach((token, index) => {
    if (token.kind === 'text') return;
    const before = tokens[index - 1];
    const after = tokens[index + 1];
    if (token.stripsBefore && before?.kind === 'text')
      before.text = before.text.slice(0, lengthBeforeSpace(before.text));
    if (token.stripsAfter && after?.kind === 'text') after.text = after.text.slice(leadingSpace(after.text));
  });
  return tokens;
}

/** Applies `<<-`. Blank lines neither count nor change, and nor does a line that a `~` has joined to the one before. */
export function removeIndent(tokens: Token[]): Token[] {
  const lineStarts: TextPart[] = [];
  let indent = Number.POSITIVE_INFINITY;
  let startsLine = true;
  for (const token of tokens) {
    if (startsLine && token.kind !== 'text') return tokens;
    const endsLine = token.kind === 'text' && token.text.endsWith('\n');
    if (startsLine && token.kind === 'text' && !(endsLine && leadingSpace(token.text) === token.text.length)) {
      lineStarts.push(token);
      indent = Math.min(indent, leadingSpace(token.text));
    }
    startsLine = endsLine;
  }
  for (const token of lineStarts) token.text = token.text.slice(indent);
  return tokens;
}

/** Pairs each `if` and `for` with its end. */
export function nestTokens(tokens: readonly Token[], cursor: Cursor): TemplatePart[] {
  const top: TemplatePart[] = [];
  const open: { part: Extract<TemplatePart, { kind: 'if' | 'for' }>; outer: TemplatePart[] }[] = [];
  let parts = top;
  for (const token of tokens) {
    if (token.kind === 'text' || token.kind === 'interpolation') parts.push(token);
    else if (token.kind === 'if' || token.kind === 'for') {
      const body: TemplatePart[] = [];
      const part = token.kind === 'if' ? { ...token, whenTrue: body, whenFalse: [] } : { ...token, body };
      parts.push(part);
      checkNesting(open.push({ part, outer: parts }), token.at);
      parts = body;
    } else {
      const { part, outer = top } = open.at(-1) ?? {};
      if (token.kind === 'else' && part?.kind === 'if' && parts === part.whenTrue) parts = part.whenFalse;
      else if (part && token.kind === `end${part.kind}`) {
        parts = outer;
        open.pop();
      } else {
        const reason = part
          ? `the %{ ${part.kind} } of line ${part.at.line} needs its %{ end${part.kind} }`
          : 'no directive is open';
        throw cursor.error(`Unexpected %{ ${token.kind} }: ${reason}.`, token.at);
      }
    }
  }
  const unclosed = open.at(-1)?.part;
  if (unclosed)
    throw cursor.error(`This %{ ${unclosed.kind} } is never closed.`, unclosed.at, `Add %{ end${unclosed.kind} }.`);
  return top;
}
