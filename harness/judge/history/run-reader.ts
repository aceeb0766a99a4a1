// Finds the user's scripts in the tree of processes, and ties what each did to its lines.
import { posix } from 'node:path';
import type { BootFacts } from '../../observe/facts.js';
import type { GuestStep } from '../../source/deployment.js';
import type { Location } from '../../source/location.js';
import { eventsOf, type ShellEvent } from '../../trace/events.js';
import { Aligner } from '../../trace/flow/align.js';
import { buildFlow } from '../../trace/flow/build.js';
import type { Flow } from '../../trace/flow/graph.js';
import { Library } from '../../trace/flow/library.js';
import { settleSilentFailures } from '../../trace/flow/silent.js';
import { Origins } from '../../trace/origins.js';
import { addPaths } from '../../trace/paths.js';
import { type Notice, type Process, processesIn } from '../../trace/records.js';
import { mapSavedScript, Source } from '../../trace/source.js';
import { stepsOf } from '../../trace/steps.js';
import type { UserData } from '../../userdata/model.js';
import { mayIncludeScript } from './included.js';
import { findScript, type ScriptRun } from './runs.js';

/** Of all different scripts together. Some shell syntax is slow to parse. */
const MAX_PARSED_CHARACTERS = 1 << 20;
const MAX_LAID_OUT_COMMANDS = 300_000;
const SYNTAX_ERROR = /: (syntax error near|syntax error: unexpected end|unexpected EOF|Syntax error:)/;

export class RunReader {
  readonly #aligner = new Aligner();
  readonly #sources = new Map<string, Source | undefined>();
  readonly #flows = new Map<Source, Map<string, { main: Flow; traps?: Flow }>>();
  #origins?: Origins;
  #parsedCharacters = 0;
  #laidOut = 0;

  constructor(
    readonly userData: UserData,
    readonly facts?: BootFacts,
  ) {}

  /** Some of what ran was not tied to its lines, for the time that it would take. */
  get hasGivenUp(): boolean {
    return (
      this.#aligner.hasGivenUp ||
      this.#parsedCharacters > MAX_PARSED_CHARACTERS ||
      this.#laidOut > MAX_LAID_OUT_COMMANDS
    );
  }

  /** Undefined for a script of the image's own. */
  read(started: Process, boot: number): ScriptRun | undefined {
    const path = started.name ?? '';
    const step = this.userData.payload.deployment?.steps[Number(/^step (\d+)$/.exec(path)?.[1])];
    if (step?.by === 'agent' || step?.by === 'ssh') return this.#readStep(started, step, boot);
    const name = /^(?!.*\/scripts\/).*\/tmp\w+\.sh$/.test(path) ? 'bootcmd' : posix.basename(path);
    const script = findScript(this.userData, path) ?? findScript(this.userData, name);
    const isUnsure = !this.facts?.merged && path.startsWith('/var/lib/cloud/scripts/');
    if (!script && (isUnsure || !mayIncludeScript(this, name === 'bootcmd' ? name : path))) return undefined;
    let process = started;
    // As `env` does for `#!/usr/bin/env bash`.
    while (process.text === undefined && process.successor) process = process.successor;
    const isShell = process.text !== undefined && process.script === path;
    const text = isShell ? (process.text ?? '') : (script?.text.text ?? '');
    const locateLine = mapSavedScript(text, script, this.userData);
    const source = this.#sourceOf(`${name}\0${text}`, () => this.#parse(text, locateLine, path, isShell));
    if (!source) return undefined;
    return this.#complete(
      { name: script?.name ?? name, script, boot, process: isShell ? process : started, source },
      isShell,
    );
  }

  /** Undefined for a script that is not the user's. */
  readUnit(process: Process, boot: number): ScriptRun | undefined {
    const { text, script: name = '' } = process;
    const source = text ? this.#usersSource(text, name, this.userData.payload.origin) : undefined;
    return source && this.#complete({ name, boot, process, source });
  }

  #readStep(process: Process, deployed: GuestStep, boot: number): ScriptRun {
    const { name, command, location } = deployed;
    const isShell = process.text !== undefined;
    const source = this.#parse(command.text, (line) => command.locateLine(line) ?? location, '', isShell);
    return this.#complete({ name, deployed, boot, process, source }, isShell);
  }

  #complete(begun: Omit<ScriptRun, 'steps' | 'calls'>, isShell = true): ScriptRun {
    const { process, source } = begun;
    const run: ScriptRun = { ...begun, steps: [], calls: [] };
    const events = isShell ? eventsOf(process) : [];
    if (isShell && !this.hasGivenUp) {
      run.syntaxError = process.end?.status === 2 ? syntaxErrorIn(process) : undefined;
      const own = events.filter(({ kind, output }) => kind !== 'complaint' || !isForeign(output, run));
      Object.assign(run, this.#stepsOf(run, own));
      addPaths(run.steps, process.paths);
    }
    const byProcess = new Map(run.steps.map((step) => [step.process, step]));
    const programs = isShell ? events.flatMap((event) => event.process ?? []) : processesIn(process);
    run.calls = programs.flatMap((program) => {
      const step = byProcess.get(program);
      return this.#runsUnder(program, { run, step }, step?.site.source.locate(step.site.node) ?? source.locateLine(1));
    });
    return run;
  }

  #runsUnder(process: Process, caller: NonNullable<ScriptRun['caller']>, near: Location): ScriptRun[] {
    const { text, script: name = '' } = process;
    const source = text ? this.#usersSource(text, name, near) : undefined;
    if (source) return [this.#complete({ name, boot: caller.run.boot, process, source, caller })];
    return processesIn(process).flatMap((child) => this.#runsUnder(child, caller, near));
  }

  #stepsOf(run: ScriptRun, events: readonly ShellEvent[]): Pick<ScriptRun, 'steps' | 'doubts'> {
    const { process, syntaxError } = run;
    const { main, traps } = this.#flowsOf(run);
    const own = events.filter(({ output }) => output !== syntaxError?.output);
    const hasFinished = process.end?.status === 0 && !process.successor;
    const { visits, doubts } = settleSilentFailures(main, this.#aligner.align(main, own, hasFinished), hasFinished);
    const explained = new Set(visits.map(({ event }) => event));
    const left = own.filter((event) => !explained.has(event) && event.kind !== 'end');
    const inTraps = traps && left.length > 0 ? this.#aligner.align(traps, left, false) : [];
    const steps = [...stepsOf(visits, process.time), ...stepsOf(inTraps, process.time).filter(({ event }) => event)];
    // One that has failed on another call is a finding already.
    const failed = new Set(steps.flatMap(({ hasFailed, site }) => (hasFailed && !site.use.isUsed ? site.node : [])));
    return { steps, doubts: doubts.filter(({ node }) => !failed.has(node)) };
  }

  #flowsOf(run: ScriptRun): { main: Flow; traps?: Flow } {
    const { source, process } = run;
    const files = [...process.files].flatMap(
      ([path, text]) => this.#usersSource(text, path, source.locateLine(1)) ?? [],
    );
    const inherited: Source[] = [];
    for (let at = run.caller?.run; at; at = at.caller?.run) inherited.push(at.source);
    const key = [...files, ...inherited].map(({ name, text }) => `${name} ${text.length}`).join('\0');
    const known = this.#flows.get(source) ?? new Map();
    if (!known.has(key)) {
      const library = new Library(source, files, inherited);
      const main = buildFlow([source], library);
      const sites = new Map(main.traps.map((trap) => [trap.site.node, trap]));
      const handlers = [...sites.values()].map(
        ({ code, site }) => new Source(code, () => site.source.locate(site.node)),
      );
      const traps = handlers.length > 0 ? buildFlow(handlers, library, true) : undefined;
      this.#laidOut += main.commands.length + (traps?.commands.length ?? 0);
      this.#flows.set(source, known.set(key, { main, traps }));
    }
    return known.get(key);
  }

  #usersSource(text: string, path: string, near: Location): Source | undefined {
    return this.#sourceOf([path, near.file, near.line, text].join('\0'), () => {
      const locateLine = this.hasGivenUp ? undefined : this.#theOrigins.find(text, path, near);
      return locateLine && this.#parse(text, locateLine, path, true);
    });
  }

  #sourceOf(key: string, make: () => Source | undefined): Source | undefined {
    if (!this.#sources.has(key)) this.#sources.set(key, make());
    return this.#sources.get(key);
  }

  #parse(text: string, locateLine: Source['locateLine'], path: string, isShell: boolean): Source {
    this.#parsedCharacters += isShell ? text.length : 0;
    const source = new Source(text, locateLine, path, isShell && !this.hasGivenUp);
    this.#theOrigins.addTextsOf(source);
    return source;
  }

  get #theOrigins(): Origins {
    this.#origins ??= new Origins(this.userData);
    return this.#origins;
  }
}

function syntaxErrorIn({ children }: Process): Notice | undefined {
  const complaints = children.filter((child): child is Notice => child.event === 'complaint');
  return complaints.slice(-3).find(({ output }) => SYNTAX_ERROR.test(output));
}

/** bash begins a complaint with the file that it is reading, which may be a profile. */
function isForeign(complaint: string, { process }: ScriptRun): boolean {
  const [file = ''] = complaint.split(': ');
  const own = [process.script ?? '', ...(process.args ?? []), ...process.files.keys()];
  return file.startsWith('/') && !own.some((path) => posix.basename(path) === posix.basename(file));
}
