// A `false` or `return 1` leaves no trace. Whether one ran between two events is told by `$?` at the second.
import { does } from '../../shell/programs.js';
import type { ShellEvent } from '../events.js';
import { pointsAfter, type Visit } from './align.js';
import type { Flow, Point, Site } from './graph.js';

/** Limit: points that are searched, in one run of a script, for a `false` or `return 1` that left no trace. */
const MAX_WORK = 200_000;
const ANY_FAILURE = -1;

/** One way on from an event, with no other event. */
interface Walk {
  point: Point;
  /** The last failure on it that nothing uses. */
  lost?: Site;
  /** The status of its last command, where that gave up. */
  given?: number;
  /** What `$?` must be. */
  status?: number;
  /** It has passed something that should have left a trace. */
  isUnlikely?: boolean;
  visit?: Visit;
  before?: Walk;
}

export interface Settled {
  visits: Visit[];
  /** Those that may have run, or not. */
  doubts: Site[];
}

/** Where only a failure that nothing uses fits `$?`, the way is changed to take it. */
export function settleSilentFailures(flow: Flow, visits: readonly Visit[], hasFinished: boolean): Settled {
  const unused = flow.commands.flatMap(({ site, ways }) =>
    site && ways.some(({ fails }) => fails) && isUnused(site) ? site : [],
  );
  if (unused.length === 0) return { visits: [...visits], doubts: [] };
  const settled: Visit[] = [];
  const doubts = new Set<Site>();
  const budget = { left: MAX_WORK };
  let from = [flow.start];
  let gap: Visit[] = [];
  const close = (to: Point, event?: ShellEvent): void => {
    const isOpen = event?.kind !== 'end' && event?.kind !== 'left' && !gap.some(isLost);
    const status = event?.statusBefore;
    const walks = isOpen ? walksBetween(from, to, budget).filter((walk) => fitsStatus(walk, status)) : [];
    const failing = walks.filter(({ lost, isUnlikely }) => lost && !isUnlikely);
    const proven = status && walks.every(({ lost }) => lost) ? failing.filter((walk) => walk.status === status) : [];
    if (proven[0]) gap = visitsOf(proven[0], callerOfAll(proven));
    else for (const { lost } of failing) if (lost) doubts.add(lost);
    for (const visit of gap) settled.push(visit);
    gap = [];
  };
  for (const visit of visits) {
    if (visit.event) {
      close(visit.point, visit.event);
      settled.push(visit);
      from = pointsAfter(visit.point, visit.event);
    } else gap.push(visit);
  }
  if (hasFinished) close(flow.finish);
  return { visits: [...settled, ...gap], doubts: budget.left < 0 ? unused : [...doubts] };
}

function isUnused({ use, guards }: Site): boolean {
  return !use.isUsed && !use.chainsTo && !guards.some(({ isTolerant }) => isTolerant);
}

function isLost({ point: { site }, fails }: Visit): boolean {
  return Boolean(fails && site && isUnused(site));
}

function fitsStatus({ status }: Walk, seen: number | undefined): boolean {
  return seen === undefined || status === undefined || status === seen || (status === ANY_FAILURE && seen !== 0);
}

/** None, once the budget is spent. */
function walksBetween(from: readonly Point[], to: Point, budget: { left: number }): Walk[] {
  const queue: Walk[] = from.map((point) => ({ point }));
  const known = new Map<Point, Walk[]>();
  const arrived: Walk[] = [];
  for (const walk of queue) {
    if (budget.left-- < 0) return [];
    const others = known.get(walk.point) ?? [];
    if (others.some((other) => isSame(other, walk))) continue;
    known.set(walk.point, [...others, walk]);
    if (walk.point === to) arrived.push(walk);
    queue.push(...walksOn(walk));
  }
  return arrived;
}

function isSame(a: Walk, b: Walk): boolean {
  return a.lost === b.lost && a.given === b.given && a.status === b.status && !a.isUnlikely === !b.isUnlikely;
}

function walksOn(before: Walk): Walk[] {
  const { point } = before;
  const { site, ending, follows, enters, leaves, ways } = point;
  const givesUp = site && /^[1-9]/.test(site.words[1] ?? '');
  // A program would have been seen, and so would the end of a shell that failed.
  if (site ? site.kind !== 'builtin' || (site.words[0] === 'exit' && givesUp) : ending?.cutsShort === false) return [];
  return ways.map(({ to, fails }) => {
    const visit = (site ?? enters ?? leaves) && { point, fails };
    const walk = { ...before, point: to, visit, before };
    if (!site) {
      const status =
        follows === 'ok' ? 0 : follows ? (before.given ?? ANY_FAILURE) : leaves ? undefined : before.status;
      return { ...walk, status, given: follows || leaves ? undefined : before.given };
    }
    return {
      ...walk,
      lost: fails && isUnused(site) ? site : before.lost,
      given: fails ? statusOf(site) : undefined,
      status: undefined,
      isUnlikely: before.isUnlikely || does({ program: site.words[0] ?? '' }, 'prints'),
    };
  });
}

function statusOf({ words: [name, value] }: Site): number {
  return name === 'return' ? Number(value) % 256 : 1;
}

/** Where several fit, all that is known is that their function failed. */
function callerOfAll(walks: readonly Walk[]): Site | undefined {
  const [first, ...others] = new Set(walks.map(({ lost }) => lost));
  return others.length > 0 && others.every((site) => site?.caller === first?.caller) ? first?.caller : undefined;
}

function visitsOf(walk: Walk, caller?: Site): Visit[] {
  const visits: Visit[] = [];
  for (let at: Walk | undefined = walk; at; at = at.before) if (at.visit) visits.push(at.visit);
  const last = visits.find(({ point }) => point.site === walk.lost);
  if (last && caller) last.toldAt = caller;
  return visits.reverse();
}
