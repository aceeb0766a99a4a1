// Puts what breaks cloud-init's schema into words, and weighs it by what cloud-init then does.

import { MachineError, messageOf } from '../../source/errors.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { interruptAfter } from '../../source/interrupt.js';
import type { Location } from '../../source/location.js';
import { nearest } from '../../source/nearest.js';
import { formatPath, locatePath, type MapNode } from '../../userdata/config-node.js';
import { errorIf, type LintContext, quote } from '../rule.js';
import { isLaterAddition } from '../schema-additions.js';
import { checkNode, typeOf, type Violation } from '../schema-check.js';
import type { CloudConfigSchema } from '../schema-document.js';
import { FOREIGN_KEYS } from './foreign-keys.js';

/** Limit: milliseconds for applying the schema. */
const CHECK_TIMEOUT_MS = 5000;
const USUAL_SLIPS = new Map(
  Object.entries({
    mode: 'permissions',
    files: 'write_files',
    commands: 'runcmd',
    run: 'runcmd',
    password: 'plain_text_passwd',
    ssh_keys: 'ssh_authorized_keys',
    authorized_keys: 'ssh_authorized_keys',
    home: 'homedir',
    username: 'name',
    user: 'owner',
    apt_sources: 'apt',
    update: 'package_update',
    upgrade: 'package_upgrade',
  }),
);
/** cloud-init turns a lone value into a list for these. */
const TAKES_ONE = /^(packages|ssh.import.id|users\[\d+\]\.(ssh.authorized.keys|ssh.import.id|groups)|ssh_genkeytypes)$/;
const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  object: 'a map',
  string: 'text',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  null: 'empty',
  date: 'a date',
};

export function* schemaViolations({ userData, schema }: LintContext): Iterable<Finding> {
  for (const { config } of userData.parts) {
    if (!config || !schema) continue;
    const violations = checkConfig(config, schema);
    const misspelt = new Set(
      violations.flatMap((found) => (found.kind === 'unknown-key' ? formatPath(found.path.slice(0, -1)) : [])),
    );
    for (const violation of violations) {
      if (violation.kind === 'missing-key' && misspelt.has(formatPath(violation.path))) continue;
      yield describe(violation, config, schema);
    }
  }
}

function checkConfig(config: MapNode, { root, keys, closed }: CloudConfigSchema): Violation[] {
  const known = [...keys.keys()].filter((name) => !keys.get(name)?.some((rule) => rule.deprecated));
  const check = (): Violation[] =>
    [...config.entries].flatMap(([name, { key, value }]): Violation[] => {
      const rules = keys.get(name);
      if (rules) return rules.flatMap((rule) => checkNode(root, rule, value, [name]));
      if (key.jinja || FOREIGN_KEYS.has(name) || !(closed || nearest(name, known))) return [];
      return [{ kind: 'unknown-key', path: [name], node: value, known }];
    });
  try {
    // The schema may come from a guest, and have a runaway pattern.
    return interruptAfter(
      CHECK_TIMEOUT_MS,
      check,
      () => new Error(`it takes more than ${CHECK_TIMEOUT_MS / 1000} seconds`),
    );
  } catch (cause) {
    throw new MachineError(`the cloud-config schema cannot be applied: ${messageOf(cause)}`, {
      fix: 'pass another with --schema FILE',
      cause,
    });
  }
}

function describe(violation: Violation, config: MapNode, schema: CloudConfigSchema): Finding {
  const { path, node } = violation;
  const at = locatePath(config, path);
  const name = quote(formatPath(path));
  if (isLaterAddition(violation)) {
    const message = `${name}, as it is written here, is valid in cloud-init 26.1 but not in the older schema that lint was given.`;
    const fix = 'Make sure that the image you deploy has a recent cloud-init.';
    return newFinding('needs-newer-cloud-init', at, message, { fix });
  }
  switch (violation.kind) {
    case 'unknown-key':
      return describeKey(violation, at, schema);
    case 'type':
      return describeType(violation, at, name);
    case 'missing-key': {
      const message = `${name} lacks ${violation.keys.map(quote).join(' and ')}.`;
      return newFinding('schema', at, message, { fix: 'Add it, and check that the keys of this item line up.' });
    }
    case 'constraint': {
      const message = `${name} ${violation.requirement}, so cloud-init logs a schema warning.`;
      return newFinding('schema', at, message, { severity: 'warning', fix: 'Mend the value, or remove the key.' });
    }
    case 'deprecated': {
      const since = violation.since ? ` since cloud-init ${violation.since}` : '';
      const message = `${name}, as it is written here, is deprecated${since}.`;
      const fix =
        violation.advice?.replace(/\*\*|``/g, '`') ?? 'See the module reference of cloud-init for its successor.';
      return newFinding('deprecated', at, message, { fix });
    }
    case 'enum': {
      const allowed = violation.allowed.map(String);
      const value = node.kind === 'scalar' ? String(node.value) : '';
      const meant = nearest(value.toLowerCase(), allowed);
      const harmless =
        path.at(-1) === 'encoding' && (meant === value.toLowerCase() || /^(text|plain|utf-?8|ascii)$/i.test(value));
      const message = `${name} must be one of: ${allowed.join(', ')}.`;
      const fix = meant ? `Did you mean ${quote(meant)}?` : 'Use one of these.';
      return newFinding('schema', at, message, { severity: errorIf(!harmless), fix });
    }
  }
}

function describeKey(
  { path, known }: Violation & { kind: 'unknown-key' },
  at: Location | undefined,
  schema: CloudConfigSchema,
): Finding {
  const key = String(path.at(-1));
  const isTop = path.length === 1;
  if (isTop && key === 'network') {
    const message = 'cloud-init sets up the network before it reads user-data, so `network` is ignored here.';
    const fix = "Configure the interface in the cloud's own resources, or pass it as network-config.";
    return newFinding('network-in-user-data', at, message, { fix });
  }
  const slip = USUAL_SLIPS.get(key) ?? '';
  const meant = known.includes(slip) ? slip : nearest(key.toLowerCase().replaceAll('-', '_'), known);
  const misplaced = !isTop && schema.keys.has(key);
  // A key that only holds YAML anchors, or settings for another program, harms nothing.
  const spare =
    isTop && !meant && /^(x-|_|\.)|anchor|^(datasource|datasource_list|vars|variables|defaults|common)$/.test(key);
  const fix =
    meant && meant !== key
      ? `Did you mean ${quote(meant)}?`
      : misplaced
        ? 'It is a top-level key: remove its indentation.'
        : 'Check its spelling and its indentation, or remove it.';
  const where = isTop ? '' : ` in ${quote(formatPath(path.slice(0, -1)))}`;
  // cloud-init itself turns the hyphens of a user's keys into underscores.
  const accepted = path[0] === 'users' && meant === key.replaceAll('-', '_');
  const message = `cloud-init's schema has no key ${quote(key)}${where}${accepted ? '' : ', so it has no effect'}.`;
  return newFinding('unknown-key', at, message, { severity: errorIf(!spare && !accepted), fix });
}

function describeType(violation: Violation & { kind: 'type' }, at: Location | undefined, name: string): Finding {
  const { path, node, expected } = violation;
  const type = typeOf(node);
  const wanted = expected
    .filter((other) => other !== 'null')
    .map((other) => TYPE_NAMES[other] ?? other)
    .join(' or ');
  if (node.kind === 'scalar' && type === 'null') {
    const needed =
      /^(path|name|passwd|password|plain_text_passwd|hashed_passwd)$/.test(String(path.at(-1))) ||
      node.text.text !== '';
    const message = `YAML reads ${name} as null, where cloud-init wants ${wanted}.`;
    const fix = 'Give it a value, quoted if it is `~`, `null` or starts with `#`; or remove the key.';
    return newFinding('value-retyped', at, message, { severity: errorIf(needed && expected.includes('string')), fix });
  }
  if (node.kind === 'scalar' && type !== 'string' && expected.includes('string')) {
    const survives =
      type === 'date' ||
      (type !== 'boolean' && String(node.value) === node.text.text) ||
      path.at(-1) === 'permissions' ||
      /^(run|boot)cmd$/.test(String(path[0]));
    const fails = path.at(-1) === 'content';
    const effect =
      survives && !fails ? 'so cloud-init logs a schema warning' : 'so cloud-init does not get what is written';
    const message = `YAML reads ${name} as ${type === 'boolean' ? 'a boolean' : TYPE_NAMES[type]}, not as text, ${effect}.`;
    const fix = adviseOnText(violation);
    return newFinding('value-retyped', at, message, { severity: errorIf(!survives || fails), fix });
  }
  const text = node.kind === 'scalar' ? String(node.value) : '';
  const tolerated =
    node.kind === 'scalar' &&
    ((expected.includes('boolean') && /^(true|false|yes|no|on|off|0|1)$/i.test(text)) ||
      (expected.includes('integer') && /^\d+$/.test(text)) ||
      (TAKES_ONE.test(formatPath(path)) && !/^-|\n./.test(text) && !(path[0] === 'packages' && /[\s,]/.test(text))));
  const fix =
    !expected.includes('array') || type === 'array'
      ? node.kind === 'map' && expected.includes('string')
        ? 'Quote the value: a colon and a space make it a map.'
        : `Write it as ${wanted}.`
      : node.kind === 'scalar' && /^- /.test(text)
        ? 'Remove the `|` or `>` after the key.'
        : 'Start each item on its own line with `- `.';
  const message = `${name} must be ${wanted}, not ${TYPE_NAMES[type]}.`;
  return newFinding('schema', at, message, { severity: errorIf(!tolerated), fix });
}

/** Quotes are the advice only where the schema takes the quoted value, and it means the same. */
function adviseOnText({ path, node, expected, ifQuoted }: Violation & { kind: 'type' }): string {
  if (path.at(-1) === 'permissions' && node.kind === 'scalar' && typeof node.value === 'number')
    return `Write \`permissions: "${node.value.toString(8).padStart(4, '0')}"\`.`;
  if (!ifQuoted) return 'Quote the value.';
  if (path[0] === 'fs_setup' && path.at(-1) === 'partition')
    return 'Write `partition: auto`, which takes the first partition without a file system. For another one, also name its own device.';
  const others = expected.filter((type) => type !== 'string' && type !== 'null').map((type) => TYPE_NAMES[type]);
  if (ifQuoted.kind === 'enum') others.unshift(`one of ${ifQuoted.allowed.join(', ')}`);
  if (ifQuoted.kind === 'constraint') others.push(`text, which ${ifQuoted.requirement}`);
  return others.length > 0 ? `Write it as ${others.join(', or ')}.` : 'Remove the key.';
}
