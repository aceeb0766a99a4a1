import type { Finding } from '../../source/finding.js';
import type { Location } from '../../source/location.js';
import type { MappedText } from '../../source/mapped-text.js';
import type { Assumptions } from '../assumed/assumptions.js';
import type { InputFiles } from '../files.js';
import { LIMITS, pastLimit } from '../limits.js';
import type { Behind } from '../modules/variables-behind.js';
import type { Expression, Template } from '../syntax/tree.js';
import type { Basis, Value } from '../values/value.js';
import { Secrets } from './secrets.js';

/** What one evaluation shares, and what it learns on the way. */
export class Run {
  readonly secrets = new Secrets();
  readonly templateVariables = new Map<string, string[]>();
  /** The source map of each text that went into base64, by that text, for whoever decodes it again. */
  readonly encodedTexts = new Map<string, MappedText>();
  readonly parsedTemplates = new Map<string, Template>();
  /** `--set`, by address. */
  readonly givenValues = new Map<string, Value>();
  warnings: Finding[] = [];
  templateDepth = 0;
  /** How much processor time regular expressions have taken so far. */
  regexMs = 0;
  /** How many expressions are being evaluated, one inside the other. */
  depth = 0;
  /** How many conditionals had a made-up value in the other branch, which may give their result another type. */
  guessedTypes = 0;
  #steps = 0;

  constructor(
    /** What Terraform's working directory would be. */
    readonly dir: string,
    readonly files: InputFiles,
    /** Without these, nothing is made up. */
    readonly assumptions?: Assumptions,
  ) {}

  /** What `work` gives, and the made-up values that it rests on. Nothing around it comes to rest on them. */
  apart<Result>(work: () => Result): [Result, Basis | undefined] {
    return this.assumptions?.apart(work) ?? [work(), undefined];
  }

  /** The same, for work that is a part of what is around it. */
  within<Result>(work: () => Result): [Result, Basis | undefined] {
    const [result, basis] = this.apart(work);
    this.assumptions?.note(basis);
    return [result, basis];
  }

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > LIMITS.steps)
      throw pastLimit(`Evaluation takes more than the limit of ${LIMITS.steps.toLocaleString('en')} steps.`);
  }
}

export interface Scope {
  run: Run;
  lookup: (name: string, at: Location) => Value | undefined;
  /** In a module: the variables that an expression reads. */
  behind?: (node: Expression) => Behind[];
}

export function scopeWith(outer: Scope, names: ReadonlyMap<string, Value>): Scope {
  return { run: outer.run, behind: outer.behind, lookup: (name, at) => names.get(name) ?? outer.lookup(name, at) };
}

export function emptyScope(run: Run): Scope {
  return { run, lookup: () => undefined };
}
