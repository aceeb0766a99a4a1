import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import { RE2JS } from 're2js';
import { displayPath } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import { renderTemplateFile, renderTemplateText } from '../evaluation/template-file.js';
import { invalid, renderWarning } from '../faults.js';
import { uncompressed } from '../gzip.js';
import { setOf } from '../values/compare.js';
import { asEntries, asString, asText, describe } from '../values/expect.js';
import { bool, mappedOf, string, type Value } from '../values/value.js';
import { HASHES } from './encodings.js';
import { binary, type Call, type Functions, keepingMarks, onText, unary } from './function.js';

const ENTRY_STEPS = 50;

function expandHome(path: string): string {
  return path === '~' || path.startsWith('~/') ? join(homedir(), path.slice(1)) : path;
}

function pathOf(value: Value, { run }: Call): string {
  return resolve(run.dir, expandHome(asText(value)));
}

/** For a file that belongs to whoever applies the folder, and is not on this machine: one elsewhere, or a key. */
function notHere(value: Value, call: Call): Value | undefined {
  const { run } = call;
  const written = asText(value);
  const address = `file(${JSON.stringify(written)})`;
  const isOthers =
    (/^[~/]|^[A-Z]:/.test(written) && !pathOf(value, call).startsWith(run.dir)) ||
    /\.(pub|pem|key|crt|cer|lic)$|id_(rsa|ed25519|ecdsa)$/.test(written);
  const isAssumed = (isOthers || value.restsOn || value.assumption) && !existsSync(pathOf(value, call));
  const name = value.assumption?.name.replace(/[_-]?(file|path|file_?(name|path))$/i, '') ?? posix.basename(written);
  return run.givenValues.get(address) ?? (isAssumed ? run.assumptions?.at(address, name).value : undefined);
}

function fileBase64(value: Value, call: Call): Value {
  const path = pathOf(value, call);
  const bytes = call.run.files.bytes(path);
  const text = uncompressed(bytes).toString();
  call.run.encodedTexts.set(text, MappedText.verbatim(text, displayPath(path)));
  return string(bytes.toString('base64'));
}

function fileSet(folder: Value, glob: Value, call: Call): Value {
  const pattern = posix.normalize(asText(glob));
  const start = /^(?:[^*?[{\\/]+\/)*/.exec(pattern)?.[0] ?? '';
  const depth = pattern.includes('**') ? Number.POSITIVE_INFINITY : pattern.split('/').length;
  const matcher = compileGlob(pattern, glob);
  const root = pathOf(folder, call);
  const walk = (prefix: string): string[] => {
    if (!existsSync(join(root, prefix, '/')) || prefix.split('/').length > depth) return [];
    return readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
      call.run.spend(ENTRY_STEPS);
      const name = prefix + entry.name;
      if (entry.isDirectory()) return walk(`${name}/`);
      return matcher.matches(name) && statSync(join(root, name), { throwIfNoEntry: false })?.isFile() ? [name] : [];
    });
  };
  return setOf(walk(start).map((name) => string(name)));
}

function compileGlob(pattern: string, written: Value): RE2JS {
  const wildcards: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };
  const translate = (glob: string): string =>
    glob.replace(/\*\*\/|\*\*$|\[[^\]]+\]|\{[^{}]*\}|\\?./gs, (token) => {
      if (/^\[.+/.test(token)) return token.replace(/^\[!/, '[^');
      if (/^\{.+/.test(token)) return `(?:${token.slice(1, -1).split(',').map(translate).join('|')})`;
      return wildcards[token] ?? RE2JS.quote(token.slice(-1));
    });
  try {
    return RE2JS.compile(translate(pattern));
  } catch {
    throw invalid(`${describe(written)} is not a valid pattern.`);
  }
}

export const fileFunctions: Functions = {
  ...Object.fromEntries(
    Object.entries(HASHES).map(([name, hash]) => [
      `file${name}`,
      unary((path, call) => string(hash(call.run.files.bytes(pathOf(path, call))))),
    ]),
  ),
  abspath: unary((path, { run }) => string(resolve(run.dir, asText(path)))),
  basename: onText((path) => posix.basename(path) || (path ? '/' : '.')),
  dirname: onText((path) => posix.normalize(path.slice(0, path.lastIndexOf('/') + 1)).replace(/(?<=.)\/$/, '')),
  file: unary((path, call) => notHere(path, call) ?? string(call.run.files.text(pathOf(path, call)))),
  filebase64: unary(fileBase64),
  fileexists: unary((value, call) => {
    const path = pathOf(value, call);
    if (existsSync(path) && !statSync(path).isFile()) throw invalid(`${describe(value)} is not a regular file.`);
    return bool(existsSync(path));
  }),
  fileset: binary(fileSet),
  pathexpand: onText(expandHome),
  ...keepingMarks({
    templatefile: binary((path, variables, call) => {
      const unseen = path.restsOn || path.assumption ? notHere(path, call) : undefined;
      if (unseen) return unseen;
      if (call.run.templateDepth > 0) {
        const message = 'A template calls templatefile(). OpenTofu allows that; Terraform refuses it.';
        call.run.warnings.push(
          renderWarning('nested-template', message, call.at, 'Render the inner template first, and pass it in.'),
        );
      }
      return renderTemplateFile(pathOf(path, call), asEntries(variables), call.run);
    }),
    templatestring: binary((text, variables, { run, at }) =>
      renderTemplateText(mappedOf(asString(text), at), asEntries(variables), run),
    ),
  }),
};
