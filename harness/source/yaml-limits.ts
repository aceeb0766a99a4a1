import { Lexer, Parser } from 'yaml';

/** Limit: levels of YAML in a scenario or for `yamldecode()`. */
const DEEPEST = 64;
/** Limit: tokens of such YAML. */
const MAX_TOKENS = 200_000;

/** Where a text passes a limit on YAML, if it does. Ask before parsing it, which would run out of stack or memory. */
export function yamlExcess(text: string): { reason: string; offset: number } | undefined {
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    const { offset, stack } = parser;
    // Below the collections is the document, and above them a scalar.
    if (stack.length > DEEPEST + 2) return { reason: `is nested deeper than the limit of ${DEEPEST} levels`, offset };
    if (++tokens > MAX_TOKENS)
      return { reason: `has more than the limit of ${MAX_TOKENS.toLocaleString('en')} tokens`, offset };
  }
  return undefined;
}
