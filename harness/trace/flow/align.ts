// Finds the way through a script that best explains what its shell did: the Viterbi algorithm, with a beam.
import type { ShellEvent } from '../events.js';
import type { Flow, Point, Site } from './graph.js';
import { costOf, NO_FIT } from './match.js';

/** To put an event down to code that is not the user's, such as a function from a file that was downloaded. */
const UNEXPLAINED: Record<ShellEvent['kind'], number> = { program: 3, complaint: 3, end: 1.5, print: 0.5, left: 0.5 };
/** bash forks before it finds that it cannot start a program, so that end is no subshell's. */
const END_OF_A_FORK = 0.3;
/** For a shell to end after its last command or one that failed, or else for no reason that shows. */
const ENDS_THERE = 0.25;
const ENDS_ELSEWHERE = 1.4;
/** To reach a command that fits exactly by a way that the flow lacks, such as recursion. */
const JUMP = 2.5;
const EXACT = 0.1;
const BEAM = 7;
const MAX_WAYS = 100;
const MAX_WORK = 10_000_000;

/** One point that was passed. */
export interface Visit {
  point: Point;
  /** What the command there did, or the end of the shell that came there. */
  event?: ShellEvent;
  fails?: boolean;
  /** The call to blame, where it is not known which of its function's commands gave up. */
  toldAt?: Site;
}

interface Trail {
  cost: number;
  visit?: Visit;
  before?: Trail;
}

type Trails = Map<Point, Trail>;

export class Aligner {
  #work = 0;

  /** Some events were not looked at, for the time that it would take. */
  get hasGivenUp(): boolean {
    return this.#work > MAX_WORK;
  }

  /** With `hasFinished`, the way goes on from the last event to the script's end. */
  align(flow: Flow, events: readonly ShellEvent[], hasFinished: boolean): Visit[] {
    const byLine = indexByLine(flow);
    let trails: Trails = new Map([[flow.start, { cost: 0 }]]);
    for (const [index, event] of events.entries()) {
      if (this.hasGivenUp) break;
      trails = this.#advance(trails, event, events[index - 1], byLine.get(event.line) ?? []);
    }
    const [best] = trails.values();
    const finished = hasFinished ? this.#spread(trails).get(flow.finish) : undefined;
    const visits: Visit[] = [];
    for (let at = finished && best && finished.cost < best.cost + 1 ? finished : best; at; at = at.before)
      if (at.visit) visits.push(at.visit);
    return visits.reverse();
  }

  /** The trails after one more event, the cheapest first. */
  #advance(trails: Trails, event: ShellEvent, before: ShellEvent | undefined, atItsLine: readonly Point[]): Trails {
    const next: Trails = new Map();
    const offer = (to: Point, trail: Trail): void => {
      if (trail.cost < (next.get(to)?.cost ?? NO_FIT)) next.set(to, trail);
    };
    const take = (point: Point, trail: Trail, cost: number): void => {
      if (cost === NO_FIT) return;
      for (const to of pointsAfter(point, event))
        offer(to, { cost: trail.cost + cost, visit: { point, event }, before: trail });
    };
    const mayStopHere = event.kind === 'left' || isSoonAfter(event, before);
    const isEnd = event.kind === 'end' || event.kind === 'left';
    for (const [point, trail] of this.#spread(trails)) {
      if (point.site) take(point, trail, costOf(event, point.site));
      else if (isEnd && point.ending?.shell.isTop === (event.shells.length === 1))
        take(point, trail, mayStopHere || !point.ending.cutsShort ? ENDS_THERE : ENDS_ELSEWHERE);
    }
    const [best] = trails.values();
    this.#work += atItsLine.length;
    for (const point of best && event.kind !== 'print' ? atItsLine : []) {
      const cost = point.site ? costOf(event, point.site) : NO_FIT;
      if (best && cost < EXACT) take(point, best, JUMP + cost);
    }
    const isFork = event.kind === 'end' && before?.kind === 'complaint' && before.status !== undefined;
    const unexplained = event.shells.length === 1 && isEnd ? BEAM : isFork ? END_OF_A_FORK : UNEXPLAINED[event.kind];
    for (const [point, trail] of trails) offer(point, { ...trail, cost: trail.cost + unexplained });
    const sorted = [...next].sort(([, a], [, b]) => a.cost - b.cost).slice(0, MAX_WAYS);
    return new Map(sorted.filter(([, { cost }]) => cost < (sorted[0]?.[1].cost ?? 0) + BEAM));
  }

  /** All points that can be reached from these without an event. */
  #spread(from: Trails): Trails {
    const [best] = from.values();
    const limit = (best?.cost ?? 0) + BEAM;
    const reached = new Map(from);
    const queue = [...from];
    for (const [point, trail] of queue) {
      if (reached.get(point) !== trail) continue;
      if (this.#work++ > MAX_WORK) break;
      const isTold = point.site ?? point.enters ?? point.leaves;
      for (const { to, cost: more, fails } of point.ways) {
        const cost = trail.cost + more;
        if (cost >= (reached.get(to)?.cost ?? limit)) continue;
        // A program that left no trace is taken not to have run.
        const isVisit = isTold && point.site?.kind !== 'program';
        const longer = isVisit ? { cost, visit: { point, fails }, before: trail } : { ...trail, cost };
        reached.set(to, longer);
        queue.push([to, longer]);
      }
    }
    return reached;
  }
}

export function pointsAfter({ site, exits, ending }: Point, { kind, status }: ShellEvent): Point[] {
  const shell = site?.shell ?? ending?.shell;
  if (kind === 'end' || kind === 'left') return shell ? [shell.exits.failed] : [];
  if (!exits) return [];
  if (kind === 'complaint' || status) return [exits.failed];
  return kind === 'program' && status === undefined ? [exits.ok, exits.failed] : [exits.ok];
}

/** Whether a shell has done nothing since this event but end. */
function isSoonAfter(end: ShellEvent, before: ShellEvent | undefined): boolean {
  if (!before) return false;
  const hasFailed = before.kind === 'complaint' || Boolean(before.status);
  return end.line === before.line || (hasFailed && (end.line === undefined || before.status === end.status));
}

function indexByLine({ commands }: Flow): Map<number | undefined, Point[]> {
  const byLine = new Map<number | undefined, Point[]>();
  for (const point of commands) {
    for (const line of new Set(point.site?.lines)) {
      const known = byLine.get(line) ?? [];
      byLine.set(line, known);
      known.push(point);
    }
  }
  return byLine;
}
