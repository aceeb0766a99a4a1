import { MappedText } from '../source/mapped-text.js';
import { nearest } from '../source/nearest.js';
import type { Run } from '../terraform/evaluation/run.js';
import { renderToText } from '../terraform/evaluation/template-file.js';
import { fromData } from '../terraform/functions/json.js';
import { pastLimit } from '../terraform/limits.js';
import { freeNames } from '../terraform/syntax/free-names.js';
import { parseTemplate } from '../terraform/syntax/template.js';
import { parseValue } from '../terraform/tfvars.js';
import { mappedOf, unplaced, type Value } from '../terraform/values/value.js';
import type { RenderRequest } from './request.js';
import { checkSensitiveNames, collectionOrText, givenVariables, keepIfSecret, textForms } from './variables.js';

/** Limit: variables that are made up for one template. */
const MAX_ASSUMED = 1000;
const NEVER_VARIABLES =
  /^(HOME|PATH|O?L?D?PWD|USER|LOGNAME|SHELL|HOSTNAME|E?UID|RANDOM|SECONDS|LINENO|IFS|LANG|TERM|TMPDIR|SUDO_USER|BASH\w*|FUNCNAME|PIPESTATUS|OPTARG|REPLY|ID|VERSION_(ID|CODENAME)|UBUNTU_CODENAME|var|local|module|data|path|each|count)$/;

/** Renders the templates of a scenario that has no Terraform folder. */
export class Templates {
  readonly #shared = new Map<string, Value>();

  constructor(
    readonly request: RenderRequest,
    readonly run: Run,
  ) {}

  /** Reads the variables, and gives those that have a text form. */
  loadVariables(): Record<string, string> {
    const { keys } = this.request;
    const ofParts = (keys.parts ?? []).flatMap((part) => Object.entries(part.vars ?? {}));
    for (const [name, data] of ofParts) keepIfSecret(name, fromData(data), keys, this.run);
    const given = givenVariables(this.request, this.run);
    checkSensitiveNames(this.request, [...given.keys(), ...ofParts.map(([name]) => name)]);
    const parse = (text: string): Value => parseValue(MappedText.computed(text, { file: '' }), this.run);
    for (const [name, value] of given) {
      const typed = typeof value === 'string' ? collectionOrText(value, parse) : unplaced(value);
      this.#shared.set(name, this.#marked(name, typed));
    }
    return textForms(this.#shared);
  }

  render(source: MappedText, ownVars: Record<string, unknown> = {}): MappedText {
    const own = Object.entries(ownVars).map(([name, data]) => [name, this.#marked(name, fromData(data))] as const);
    const given = new Map([...this.#shared, ...own]);
    const result = renderToText(source, new Map([...given, ...this.#assumed(source, [...given.keys()])]), this.run);
    return mappedOf(result, source.locate(0) ?? { file: '' });
  }

  /** A value for a name that is the shell's, or a slip for one that was given, would hide that mistake. */
  #assumed(source: MappedText, given: readonly string[]): [string, Value][] {
    const { assumptions } = this.run;
    if (!assumptions) return [];
    const used = freeNames(parseTemplate(source).parts).map(({ name }) => name);
    const spare = given.filter((name) => !used.includes(name));
    const missing = used.filter((name) => !given.includes(name));
    if (missing.length > MAX_ASSUMED) {
      const message = `The template lacks ${missing.length} variables, and the limit of those that are made up is ${MAX_ASSUMED}.`;
      throw pastLimit(message, source.locate(0));
    }
    return missing
      .filter((name) => !isShells(name, source.text) && !nearest(name, spare))
      .map((name) => {
        const assumption = assumptions.at(`var.${name}`);
        assumption.isOfTemplate = true;
        return [name, assumption.value];
      });
  }

  #marked(name: string, value: Value): Value {
    return this.request.keys.sensitive_vars?.includes(name) ? this.run.secrets.conceal(value, `var.${name}`) : value;
  }
}

/** The script itself sets it, to something other than the template's value of that name. */
function isShells(name: string, template: string): boolean {
  const sets = String.raw`(^|[;&("']|\b(export|local|readonly|declare -\w+) |- )[ \t]*${name}=(?!.*[$%]\{[^}]*\b${name}\b)`;
  const reads = String.raw`(?<!%\{~? {0,3})\bfor ${name} in |\bread( -\w+)*( \w+)* ${name}\b`;
  return NEVER_VARIABLES.test(name) || new RegExp(`${sets}|${reads}`, 'm').test(template.slice(0, 200_000));
}
