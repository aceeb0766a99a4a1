// YAML that cloud-init cannot read, or reads as something else than was meant.
import type { Finding } from '../../source/finding.js';
import { formatLocation } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import {
  type ConfigNode,
  type ConfigPath,
  formatPath,
  itemsAt,
  plainValue,
  type ScalarNode,
  scalarAt,
  walkConfig,
} from '../../userdata/config-node.js';
import type { Part } from '../../userdata/model.js';
import { ARCHIVE } from '../../userdata/part-types.js';
import { parseShell } from '../../userdata/shell.js';
import { readYaml, type YamlReading } from '../../userdata/yaml.js';
import { codePointOf, error, errorIf, type LintContext, quote, report, warning } from '../rule.js';
import { brokenIndentation } from './terraform-layer.js';

export const ODD_SPACE = /[\xa0\u1680\u2000-\u200d\u202f\u205f\u2060\u3000\ufeff]/;
const DISCARDED = 'cloud-init discards the whole config';
const COMMAND_KEYS = ['bootcmd', 'runcmd'];

export function* unreadableYaml({ userData }: LintContext): Iterable<Finding> {
  for (const part of userData.parts) {
    const cause = part.yaml && (brokenIndentation(part.yaml) ?? pastedSpace(part, part.yaml));
    if (cause) yield cause;
    else if (part.dropped === 'yaml') yield* explainError(part);
    else if (part.dropped === 'not-a-map') yield explainShape(part);
    else if (part.dropped === 'patch')
      yield error(
        'yaml-syntax',
        part.location,
        'This is not a JSON Patch that applies to the config before it, so cloud-init drops it.',
        'Check its JSON, and that each `path` exists.',
      );
    for (const { earlier, later } of part.yaml?.duplicates ?? []) {
      const same = JSON.stringify(plainValue(earlier.value)) === JSON.stringify(plainValue(later.value));
      const message = `${quote(String(later.key.value))} is given twice. YAML keeps only this one and drops the one at ${formatLocation(earlier.key.location)}.`;
      yield report(
        errorIf(!same),
        'duplicate-key',
        later.key.location,
        message,
        'Join the two under one key. If they are separate list items, start this one with `- `.',
      );
    }
  }
}

/** A space that is not one, where the YAML would be read differently if it were. */
function pastedSpace({ location, jinja }: Part, { source, root, error: failure }: YamlReading): Finding | undefined {
  if (!ODD_SPACE.test(source.text) || failure?.kind === 'character') return undefined;
  const clean = (text: string): string => text.replace(new RegExp(ODD_SPACE, 'g'), ' ');
  const meant = readYaml(new MappedText(clean(source.text), source.spans), location, Boolean(jinja));
  const shape = (node?: ConfigNode): string => clean(JSON.stringify(node ? plainValue(node) : null));
  if (
    failure
      ? meant.error?.offset === failure.offset
      : !meant.root || shape(root).replace(/ |\\n/g, '') === shape(meant.root).replace(/ |\\n/g, '')
  )
    return undefined;
  const structural = [...source.text.matchAll(new RegExp(`(?:^[ -]*|:)${ODD_SPACE.source}`, 'gm'))];
  const near = structural.find(
    ({ index }) => !failure || source.text.slice(index, failure.offset).split('\n', 4).length < 4,
  );
  const offset = (near ?? structural[0])?.index ?? 0;
  const odd = ODD_SPACE.exec(source.text.slice(offset));
  const effect = failure ? DISCARDED : 'the config is not read as it looks';
  return error(
    'pasted-character',
    source.locate(offset + (odd?.index ?? 0)),
    `This line has a no-break or invisible space (${codePointOf(odd?.[0] ?? '')}). YAML takes it for text, so ${effect}.`,
    'Replace every such character with a plain space; they usually come with text pasted from a web page.',
  );
}

function* explainError({ yaml, location }: Part): Iterable<Finding> {
  if (!yaml?.error) return;
  const { source } = yaml;
  const { kind, offset, message } = yaml.error;
  const at = source.locate(offset) ?? location;
  if (kind === 'character') {
    yield error(
      'control-character',
      at,
      `YAML forbids the control character ${codePointOf(source.text.charAt(offset))}, so ${DISCARDED}.`,
      'Delete it. In a double-quoted string, write it as an escape such as `\\e`.',
    );
    return;
  }
  const lineStart = source.text.lastIndexOf('\n', offset - 1) + 1;
  const line = source.text.slice(lineStart).split('\n', 1)[0] ?? '';
  if (kind === 'tab' || /^ *\t/.test(line)) {
    yield error(
      'yaml-tab',
      at,
      `This line has a tab outside quotes, which cloud-init's YAML reader refuses, so ${DISCARDED}.`,
      'Use spaces.',
    );
    return;
  }
  const isValue = /^\s*(- |[\w-]+: )\S/.test(line) && !/column|indent/i.test(message);
  const fix = isValue
    ? 'Quote the whole value, or write it as a `|` block.'
    : 'Check the indentation and the quotes of this line and the one above.';
  yield error(
    'yaml-syntax',
    at,
    `This is not valid YAML, so ${DISCARDED}: ${message.split(/:\s|\n/, 1)[0]?.slice(0, 120)}.`,
    fix,
  );
}

function explainShape({ yaml, body, location, type }: Part): Finding {
  const root = yaml?.root;
  if (/^\s*#!/.test(body.text))
    return error(
      'unknown-part-type',
      location,
      'This is a script in a part declared as cloud-config, so it never runs.',
      'Declare it as `text/x-shellscript`.',
    );
  if (root?.kind === 'scalar' && root.value === null) {
    return warning(
      'empty-user-data',
      location,
      'This cloud-config has no keys, so cloud-init logs a warning and ends as "degraded".',
      'Leave it out, or give it the body `{}`.',
    );
  }
  const shape = type === ARCHIVE ? 'a list of parts' : 'a map of keys';
  return error(
    'not-a-map',
    root?.location ?? location,
    `This is not ${shape}, so ${DISCARDED}.`,
    'Put commands under `runcmd:`, and a space after the colon of each key.',
  );
}

export function* yamlTraps({ userData }: LintContext): Iterable<Finding> {
  for (const { config } of userData.parts) {
    if (!config) continue;
    for (const key of COMMAND_KEYS) for (const entry of itemsAt(config, key)) yield* commandTraps(entry, key);
    for (const file of itemsAt(config, 'write_files')) yield* decimalMode(scalarAt(file, 'permissions'));
    for (const [node, path] of walkConfig(config)) {
      if (node.kind === 'scalar' && node.style === 'plain') yield* plainTraps(node, path);
      for (const [name, { key }] of node.kind === 'map' && !COMMAND_KEYS.includes(String(path[0]))
        ? node.entries
        : []) {
        const odd = ODD_SPACE.exec(name) ?? /^[“”‘’–—]/.exec(name);
        if (odd)
          yield error(
            'pasted-character',
            key.location,
            `This key has ${codePointOf(odd[0])} in it, which YAML takes for part of its name.`,
            'Retype the line with plain spaces, hyphens and quotes.',
          );
      }
    }
  }
}

function* commandTraps(entry: ConfigNode, key: string): Iterable<Finding> {
  const effect = `so ${key} fails and none of its commands run`;
  if (entry.kind === 'map') {
    yield error(
      'colon-in-command',
      entry.location,
      `A colon before a space or the line's end makes YAML read this command as a map, ${effect}.`,
      'Quote the whole command, or write it as a `|` block.',
    );
  } else if (entry.kind === 'list') {
    for (const item of entry.items) {
      if (item.kind === 'map')
        yield error(
          'colon-in-command',
          item.location,
          'YAML reads this argument as a map, so the command gets other text.',
          'Quote the argument.',
        );
      if (item.kind !== 'scalar' || typeof item.value === 'string' || item.value instanceof Date) continue;
      const becomes =
        typeof item.value === 'number'
          ? String(item.value)
          : item.value === null
            ? 'None'
            : item.value
              ? 'True'
              : 'False';
      if (becomes === item.text.text.replace(/\.0$/, '') || /^[1-9]\d*$/.test(item.text.text)) continue;
      yield error(
        'value-retyped',
        item.location,
        `YAML does not read ${quote(item.text.text)} as text: the command gets \`${becomes}\`.`,
        'Quote the argument.',
      );
    }
  } else if (entry.value !== null && typeof entry.value !== 'string') {
    yield error(
      'value-retyped',
      entry.location,
      `YAML does not read ${quote(entry.text.text)} as text, ${effect}.`,
      'Quote the command.',
    );
  } else if (typeof entry.value === 'string' && entry.comment) {
    const cut = entry.text.text;
    const breaks = parseShell(cut).error && !parseShell(cut + entry.comment).error;
    if (breaks)
      yield error(
        'comment-cuts-value',
        entry.location,
        "YAML takes ` #` for the start of a comment even inside the shell's quotes, and cuts the command there.",
        'Quote the whole command, or write it as a `|` block.',
      );
    else if (/^ #\S.*(\s>>?\s*\/|\s\|\s)/.test(entry.comment))
      yield warning(
        'comment-cuts-value',
        entry.location,
        'From ` #` on this is a comment, so the redirection or pipe after it is lost.',
        'Quote the word with the `#`, and then the whole command.',
      );
  }
}

function* decimalMode(node: ScalarNode | undefined): Iterable<Finding> {
  if (typeof node?.value !== 'number' || !/^[1-9]\d*$/.test(node.text.text)) return;
  const written = node.text.text;
  const mode = node.value.toString(8).padStart(4, '0');
  // Tools that write YAML give 420 for 0644, and mean it.
  if (/^0([4-7][045][045]|66[046]|77[0157])$/.test(mode)) return;
  yield error(
    'decimal-mode',
    node.location,
    `Unquoted ${written} is a decimal number, so the file gets mode ${mode}.`,
    `Write \`permissions: "${written.padStart(4, '0')}"\`.`,
  );
}

function* plainTraps(node: ScalarNode, path: ConfigPath): Iterable<Finding> {
  if (COMMAND_KEYS.includes(String(path[0]))) return;
  const name = quote(formatPath(path));
  const isProse = /^(content|final_message|message|gecos)$/.test(String(path.at(-1)));
  if (
    node.value === null &&
    /^ ?#\S/.test(node.comment ?? '') &&
    !/bootcheck:/.test(node.comment ?? '') &&
    /passw|content/.test(String(path.at(-1)))
  ) {
    yield error(
      'comment-cuts-value',
      node.location,
      `The value of ${name} starts with \`#\`, so YAML takes it for a comment.`,
      'Quote the value.',
    );
  }
  if (typeof node.value !== 'string') return;
  if (node.comment && /^ #\S/.test(node.comment) && (isProse || /passw/.test(String(path.at(-1))))) {
    yield warning(
      'comment-cuts-value',
      node.location,
      `YAML takes \` #\` for the start of a comment, and cuts ${name} there.`,
      'Quote the value, or put a space after the `#` if a comment is meant.',
    );
  }
  const odd = /^[“”‘’„]/.exec(node.value) ?? (isProse ? null : ODD_SPACE.exec(node.value));
  if (odd)
    yield report(
      errorIf(!isProse),
      'pasted-character',
      node.text.locate(odd.index),
      `${codePointOf(odd[0])} is not a plain quote or space, so it becomes part of the value of ${name}.`,
      'Retype it; such characters usually come with text pasted from a web page.',
    );
}
