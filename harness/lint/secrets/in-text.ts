// Secrets in a source file of any kind, which need not parse: a template, broken YAML, Terraform code, a scenario.
import { interruptAfter } from '../../source/interrupt.js';
import { MappedText } from '../../source/mapped-text.js';
import { isPlaceholder, isSecretName } from '../../source/masking/secret-names.js';
import { LimitError } from '../../userdata/limits.js';
import { followLeads } from './follow.js';
import { type Lead, newSecret } from './lead.js';
import { secretAt } from './values.js';

/** Limit: a file that is searched whole for secrets before a frame quotes it. Else the 100 lines up to it are. */
export const MAX_CHARACTERS = 256 * 1024;
const MAX_SECRETS = 2000;
const MAX_MILLISECONDS = 5000;
const VARIABLE = /\bvariable\s{1,9}"?([\w-]{1,100})"?\s{0,9}\{/g;
const LONGEST_BLOCK = 4000;
const IDENTIFIER = /^[a-z]{1,10}(_[a-z]+)*$/i;
const STRING = /"((?:[^"\\\n]|\\.)*)"(?!\s*[=:])/g;
/** The prefixes and lengths of vendors' tokens, without the scanner, which cannot be loaded synchronously. */
const VENDOR_TOKEN =
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abpr]-|npm_|sk-(?!ssh|ecdsa)|[sr]k_live_|shp[a-z]{2}_|SG\.|AIza)[\w.-]{20,500}/g;

/** The values to mask before any line of the text is shown. Past a limit, it gives those found so far. */
export function secretsInText(text: string): { values: string[]; isComplete: boolean } {
  let isComplete = text.length <= MAX_CHARACTERS;
  const values = new Set<string>();
  let markers = new Set<string>();
  const search = (): void => {
    markers = followLeads(leadsInSource(MappedText.verbatim(text.slice(0, MAX_CHARACTERS), '')), ({ value }) => {
      // A name such as `password` is all over the file, and masking it would hide nothing.
      if (!(IDENTIFIER.test(value) && isSecretName(value))) values.add(value);
      if (values.size >= MAX_SECRETS) throw new LimitError('it has too many secrets');
    });
  };
  try {
    interruptAfter(MAX_MILLISECONDS, search, () => new LimitError('it takes too long'));
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    isComplete = false;
  }
  return { values: [...values].filter((value) => !markers.has(value)), isComplete };
}

function* leadsInSource(source: MappedText): Iterable<Lead> {
  const { text } = source;
  // A template may break its script's syntax, so a script is read line by line too.
  yield { type: 'settings', text: MappedText.verbatim(text.replace(/^\s*#!/, '#'), '') };
  // Comments are shown like any other line.
  for (const { 1: comment = '' } of text.matchAll(/^[ \t]{0,200}(?:#+|;|\/\/ |-- )(.*)/gm))
    yield { type: 'settings', text: MappedText.verbatim(comment, ''), mayBeProse: true };
  for (const { 0: token, index } of text.matchAll(VENDOR_TOKEN))
    yield* secretAt('token', source.slice(index, index + token.length), { isDoubtful: true });
  yield* variableDefaults(text);
  yield* chpasswdLists(text);
  if (/^\s*#!.{0,100}sh\b/.test(text)) yield { type: 'shell', text: source };
}

/** The defaults of Terraform variables that are sensitive, or named like a secret. */
function* variableDefaults(text: string): Iterable<Lead> {
  for (const { 0: header, 1: name = '', index } of text.matchAll(VARIABLE)) {
    const start = index + header.length;
    const [block = ''] = text.slice(start, start + LONGEST_BLOCK).split(/\n\}|\n[ \t]*[a-z]+ +"/, 1);
    const isSensitive = /\bsensitive\s*=\s*true\b/.test(block);
    const given = /\bdefault\s*=\s*("(?:[^"\\\n]|\\.)*"|\[[^\]]*|\{[^}]*|<<-?\w+\r?\n.*|\d+)/.exec(block)?.[1] ?? '';
    const strings = /^[<\d]/.test(given)
      ? [given.replace(/^<<.*\r?\n/, '')]
      : Array.from(given.matchAll(STRING), ([, inner = '']) => inner.replace(/\\(["\\])/g, '$1'));
    for (const value of strings) {
      if (!isSensitive) yield* secretAt(name, MappedText.verbatim(value, ''), { isLiteral: true });
      else if (!isPlaceholder(value)) yield newSecret(value, 'sensitive', undefined);
    }
  }
}

/** The `user:password` lines under `chpasswd:`, or in a here-document for the program of that name. */
function* chpasswdLists(text: string): Iterable<Lead> {
  for (const { 0: whole, index } of text.matchAll(/(?:\bchpasswd(?::|.{0,80}<<)|<<.{0,80}\bchpasswd).{0,200}\r?\n/g)) {
    const start = index + whole.length;
    const [block = ''] = text.slice(start, start + LONGEST_BLOCK).split(/\n(?:\w+: |\w+:\r?\n|\s*EO[FT]\b)/, 1);
    for (const [, password = ''] of block.matchAll(/^[ \t]*(?:- )?["']?[\w.${}-]+:(?!\/\/)(\S.*?)["']?\r?$/gm))
      yield* secretAt('password', MappedText.verbatim(password, ''));
  }
}
