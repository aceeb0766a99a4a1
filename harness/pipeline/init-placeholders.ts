import { readFile } from 'node:fs/promises';
import type { Value } from '../checks/matcher.js';
import type { Finding } from '../source/finding.js';

const TEXT = 'placeholder';
/** Finds any of the made-up values below. */
export const MADE_UP = /placeholder|\bcurl\b|Etc\/UTC|8080/;
const NEVER_VARIABLES = /^(HOME|PATH|PWD|USER|SHELL|HOSTNAME|var|local|module|data|path|each|count)$/;

/** A made-up value for each variable that rendering missed, of the type that its file seems to want. */
export async function guessPlaceholders(findings: readonly Finding[]): Promise<Record<string, Value>> {
  const guessed = new Map<string, Value>();
  for (const { rule, message, file } of findings) {
    const name = rule === 'missing-variable' ? /"([A-Za-z_][\w-]*)"/.exec(message)?.[1] : undefined;
    if (!name || !file || guessed.has(name) || NEVER_VARIABLES.test(name)) continue;
    const text = await readFile(file, 'utf8');
    // A value for the shell's own variable would hide the fault of not escaping it.
    const isShells =
      name === name.toUpperCase() && new RegExp(`\\b${name}=(?!["']?\\$\\{${name}\\})|\\bfor ${name} in`).test(text);
    if (isShells) continue;
    guessed.set(name, /\.(tf|tofu)$/.test(file) ? byDeclaration(name, text) : byUse(name, text));
  }
  return Object.fromEntries(guessed);
}

function byDeclaration(name: string, text: string): Value {
  const [, outer, inner] =
    new RegExp(`variable\\s+"${name}"\\s*\\{(?:(?!^variable\\b)[^])*?\\btype\\s*=\\s*(\\w+)(?:\\((\\w+))?`, 'm').exec(
      text,
    ) ?? [];
  if (outer === 'list' || outer === 'set') return inner === 'string' ? [byName(name)] : [];
  if (outer === 'map') return {};
  return outer === 'bool' || (outer === 'number' ? 1 : byName(name));
}

function byUse(name: string, template: string): Value {
  const code = Array.from(template.matchAll(/(?<![$%])[$%]\{[^}]{0,500}\}/g), ([tag]) => tag).join('\n');
  const word = `(?<![\\w.-])${name}(?![\\w-])`;
  const fields = Array.from(
    code.matchAll(new RegExp(`${word}(?:\\.|\\[")([A-Za-z_][\\w-]*)`, 'g')),
    ([, key = '']) => key,
  );
  if (fields.length > 0) return Object.fromEntries(fields.map((key) => [key, byUse(`${name}.${key}`, code)]));

  const [, first, second] = new RegExp(`\\bfor\\s+(\\w+)(?:\\s*,\\s*(\\w+))?\\s+in\\s+${word}`).exec(code) ?? [];
  const item = second ?? first;
  // Without this loop's own tag, a loop variable that shadows its list cannot recur for ever.
  const each = item && byUse(item, code.replaceAll(new RegExp(`\\bin\\s+${word}`, 'g'), ''));
  const value = each && each !== TEXT ? each : byName(name);
  if (item) return second ? { [TEXT]: value } : [value];
  if (name.endsWith('s') && new RegExp(`(json|yaml)encode\\(\\s*${word}`).test(code)) return [value];
  if (new RegExp(`(join\\([^)]*,|length\\(|toset\\()\\s*${word}|${word}\\[\\d`).test(code)) return [value];
  if (new RegExp(`(\\bif|[{(!]|&&|\\|\\|)\\s*${word}\\s*(\\?|&&|\\|\\|)|\\bif[\\s!]+${word}[\\s~]*\\}`).test(code))
    return true;
  return new RegExp(`${word}\\s*([<>+*/%]|- )`).test(code) ? 1 : byName(name);
}

function byName(name: string): Value {
  if (/(^|[_.])port$/i.test(name)) return 8080;
  if (/packages?$/i.test(name)) return 'curl';
  return /time_?zone$/i.test(name) ? 'Etc/UTC' : TEXT;
}
