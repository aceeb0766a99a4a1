import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Finding } from '../../source/finding.js';
import type { Location } from '../../source/location.js';
import { nearest } from '../../source/nearest.js';
import { decodeBase64 } from '../base64.js';
import { evaluate, evaluateAs } from '../evaluation/evaluate.js';
import type { Run, Scope } from '../evaluation/run.js';
import { type Fault, invalid, placed, refusal, renderError, unknowable } from '../faults.js';
import { uncompressed } from '../gzip.js';
import { checkNesting, LIMITS, pastLimit } from '../limits.js';
import type { Block, Expression } from '../syntax/tree.js';
import { asBool, asText } from '../values/expect.js';
import { deferring, type Known, membersOf, objectOf, string, type Unknown, type Value } from '../values/value.js';
import { configOf, type ModuleConfig } from './config.js';
import { installedFolder } from './installed.js';
import { referenceTo, resourceValue } from './references.js';
import { gather, type Repeat, repeatsOf } from './repeats.js';
import { settingsOf } from './settings.js';
import { assumedVariable, validate, variableValue } from './variable.js';
import { type Behind, variablesBehind } from './variables-behind.js';

/** What all modules of one configuration share. */
export interface Workspace {
  run: Run;
  name: string;
  configs: Map<string, ModuleConfig>;
  /** The addresses being evaluated, outermost first. */
  pending: string[];
  /** The names of the root module's variables that were given. */
  given: ReadonlySet<string>;
}

export type Inputs = (block: Block) => Value;

/** One instance of a module. Each of its values is evaluated when first asked for, and once. */
export class Module implements Scope {
  readonly run: Run;
  readonly config: ModuleConfig;
  /** The names of the module blocks that lead here. */
  readonly calls: readonly string[];
  readonly #values = new Map<string, Value>();
  readonly #children = new Map<string, (Repeat & { module: Module })[]>();

  constructor(
    readonly workspace: Workspace,
    dir: string,
    readonly inputs: Inputs,
    /** Empty, or the start of an address such as `module.web[0].`. */
    readonly prefix = '',
    readonly call?: { parent: Module; block: Block },
  ) {
    this.calls = call ? [...call.parent.calls, ...call.block.labels] : [];
    if (this.calls.length > LIMITS.recursion)
      throw pastLimit(`Modules call each other deeper than the limit of ${LIMITS.recursion} levels.`);
    this.run = workspace.run;
    this.config = configOf(dir, workspace);
  }

  readonly behind = (node: Expression | undefined): Behind[] => variablesBehind(node, this);

  lookup(name: string, at: Location): Value | undefined {
    if (name === 'path') {
      const paths = { module: relative(this.run.dir, this.config.dir) || '.', root: '.', cwd: this.run.dir };
      return objectOf(Object.entries(paths).map(([key, path]) => [key, string(path)]));
    }
    if (name === 'terraform' || name === 'tofu') return objectOf([['workspace', string(this.workspace.name)]]);
    if (name === 'data' || name === 'ephemeral')
      return namespace(name, (type) =>
        namespace(`${name}.${type}`, (label) => this.#declared(`${name}.${type}.${label}`, at)),
      );
    if (name === 'count' || name === 'each') return undefined;
    return namespace(name, (label) => this.#declared(`${name}.${label}`, at));
  }

  /** The instances of a `module` block, whose source is in `dir`. */
  children(block: Block, dir: string): (Repeat & { module: Module })[] {
    const name = `module.${block.labels[0]}`;
    const children =
      this.#children.get(name) ??
      repeatsOf(block, this).map((repeat) => {
        const prefix = `${this.prefix}${name}${repeat.suffix}.`;
        const inputs: Inputs = (variable) => {
          const attribute = block.attributes.get(variable.labels[0] ?? '');
          const given = attribute && { ...evaluate(attribute.expression, repeat.scope), at: attribute.at };
          return variableValue(variable, given ?? assumedVariable(variable, this.run, prefix), this.run);
        };
        return {
          ...repeat,
          module: new Module(this.workspace, dir, inputs, prefix, { parent: this, block }),
        };
      });
    this.#children.set(name, children);
    return children;
  }

  /** Undefined for a module from a registry or a repository that is not installed. */
  folderOf(block: Block): string | undefined {
    const attribute = block.attributes.get('source');
    const source = attribute ? evaluateAs(asText, attribute.expression, this) : '';
    if (!/^\.{0,2}[/\\]|^\.\.?$/.test(source)) return installedFolder([...this.calls, ...block.labels], this.run);
    const dir = resolve(this.config.dir, source.replaceAll('\\', '/'));
    if (!existsSync(join(dir, '/')))
      throw refusal('file-unreadable', `There is no module folder ${source}.`, attribute?.at);
    return dir;
  }

  #declared(address: string, at: Location): Value {
    const block = this.config.blocks.get(address);
    const local = address.startsWith('local.') && this.config.locals.get(address.slice('local.'.length));
    const full = this.prefix + address;
    const given = this.run.givenValues.get(full);
    if (given) return given;
    if (local) return this.#once(address, () => this.#local(full, local.expression));
    if (!block) throw this.#undeclared(address, at);
    if (block.type === 'variable') return this.#variable(address, block);
    if (block.type === 'output') return this.#once(address, () => this.#output(block));
    if (block.type !== 'module')
      return gather(block, repeatsOf(block, this), ({ suffix, scope }) =>
        resourceValue(
          { address: full + suffix, block, settings: settingsOf(block, scope), at, run: this.run },
          (name, compute) => this.#once(`${address}${suffix}.${name}`, compute),
        ),
      );
    const dir = this.folderOf(block);
    if (!dir) return referenceTo(full, at, this.run);
    return gather(block, this.children(block, dir), ({ module }) => {
      const output = (name: string): Value => module.#declared(`output.${name}`, at);
      const names = [...module.config.blocks.values()].flatMap(({ type, labels }) => (type === 'output' ? labels : []));
      const whole = (): Known => objectOf(names.map((name) => [name, output(name)]));
      return { ...namespace(module.prefix.slice(0, -1), output), whole };
    });
  }

  #variable(address: string, block: Block): Value {
    const earlier = this.#values.get(address);
    if (earlier) return earlier;
    const value = this.#once(address, () => this.inputs(block));
    const validated = deferring(() => {
      validate(block, this);
      return value;
    });
    this.#values.set(address, validated);
    return validated;
  }

  #local(address: string, expression: Expression): Value {
    const value = evaluate(expression, this);
    this.run.secrets.guess(address, value);
    return value;
  }

  #output({ attributes, labels, at }: Block): Value {
    const address = this.prefix + labels[0];
    const [value, sensitive] = ['value', 'sensitive'].map((name) => attributes.get(name)?.expression);
    if (!value) throw placed(invalid('An output needs a value.'), at);
    const result = this.run.givenValues.get(address) ?? evaluate(value, this);
    // Masking each line of a whole document would leave nothing to read.
    const isDocument = (one: Value): boolean => one.kind === 'string' && one.text.includes('\n');
    const members = membersOf(result);
    const areDocuments = (): boolean =>
      isDocument(result) || (members.length > 0 ? members : [result]).every(isUserData);
    const conceals = !result.sensitive && sensitive && evaluateAs(asBool, sensitive, this) && !areDocuments();
    return conceals ? this.run.secrets.conceal(result, address) : result;
  }

  #once(address: string, compute: () => Value): Value {
    const earlier = this.#values.get(address);
    if (earlier) return earlier;
    const { pending } = this.workspace;
    const full = this.prefix + address;
    if (pending.includes(full))
      throw unknowable(
        'reference-cycle',
        `These need each other: ${[...pending.slice(pending.indexOf(full)), full].join(' -> ')}.`,
      );
    try {
      checkNesting(pending.push(full));
      const { assumptions } = this.run;
      const value = deferring(() => assumptions?.trying(false, () => assumptions.marked(compute)) ?? compute());
      this.#values.set(address, value);
      return value;
    } finally {
      pending.pop();
    }
  }

  #undeclared(address: string, at: Location): Fault {
    const meant = nearest(address, [
      ...this.config.blocks.keys(),
      ...Array.from(this.config.locals.keys(), (name) => `local.${name}`),
    ]);
    const fix = meant ? `Did you mean ${meant}?` : undefined;
    return unknowable('undefined-reference', `${this.prefix}${address} is not declared.`, at, fix);
  }
}

/** A name such as `var`, which means nothing without what follows it. */
function namespace(name: string, member: (key: string) => Value): Unknown {
  const [message, fix] = /^(var|local|module|data)\b/.test(name)
    ? [`${name} is not a value by itself.`, 'Name one of its attributes.']
    : [`Nothing is named ${name} here.`, `If it is the shell's variable, write $\${${name}}.`];
  const reasons = (): Finding[] => [renderError('undefined-reference', message, undefined, fix)];
  return { kind: 'unknown', single: true, reasons, member };
}

/** As text, or encoded as a machine takes it. */
function isUserData(value: Value): boolean {
  if (value.kind !== 'string') return false;
  const bytes = decodeBase64(value.text);
  const text = bytes ? uncompressed(bytes, value.at).toString() : value.text;
  return /^(#cloud-config|#!|Content-Type: multipart).*\r?\n/.test(text);
}
