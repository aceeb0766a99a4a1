import type { TimelineEntry } from '../../source/result.js';
import { describePlace } from '../describe.js';
import { type Markup, markup } from '../markup.js';

const DEPTH = { stage: 0, module: 1, command: 2 };
/** Limit: rows of the HTML report's timeline. The JSON has them all. */
const MAX_ROWS = 40;
/** A module that takes less than this share of its boot is left out. */
const LEAST_SHARE = 0.01;

/** A chart for each boot: one bar for each stage, each module that took time, and each command. */
export function timelineSection(timeline: readonly TimelineEntry[]): Markup[] {
  const boots = [...new Set(timeline.map(({ boot }) => boot))];
  return boots.map((boot) =>
    chart(
      boots.length > 1 ? `Timeline of boot ${boot}` : 'Boot timeline',
      timeline.filter((entry) => entry.boot === boot),
    ),
  );
}

function chart(title: string, entries: readonly TimelineEntry[]): Markup {
  const from = entries.reduce((least, { start }) => Math.min(least, start), Number.POSITIVE_INFINITY);
  const span = entries.reduce((most, { start, seconds }) => Math.max(most, start + seconds - from), 0.01);
  const weight = ({ kind, exit, seconds }: TimelineEntry): number => (exit || kind === 'stage' ? 2 * span : seconds);
  const weightiest = entries
    .filter(({ kind, seconds, exit }) => kind !== 'module' || exit || seconds >= span * LEAST_SHARE)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, MAX_ROWS);
  // Commands that start in the same millisecond keep the order in which they ran.
  const shown = entries
    .filter((entry) => weightiest.includes(entry))
    .sort((a, b) => a.start - b.start || DEPTH[a.kind] - DEPTH[b.kind]);
  const percent = (seconds: number): string => `${((100 * seconds) / span).toFixed(2)}%`;
  const rows = shown.map((entry) => {
    const { kind, name, start, seconds, exit } = entry;
    return markup`
<li class="${kind}${Boolean(exit) && ' failed'}" title="${`${name}\n${describePlace(entry)}`.trim()}"><span class="name">${Boolean(exit) && markup`<b>exit ${exit}</b> `}${name}</span><span class="track"><span class="bar" style="left:${percent(start - from)};width:${percent(seconds)}"></span></span><span class="time">${seconds.toFixed(2)}s</span></li>`;
  });
  const ticks = [0, 1, 2, 3, 4].map((quarter) => markup`<span>${(from + (span * quarter) / 4).toFixed(1)}s</span>`);
  const hidden = entries.length - shown.length;
  return markup`
<section><h3>${title} <small>${hidden > 0 && `${hidden} shorter ${hidden === 1 ? 'entry is' : 'entries are'} left out`}</small></h3><ol class="timeline">
<li class="axis" aria-hidden="true"><span></span><span class="ticks">${ticks}</span></li>${rows}
</ol></section>`;
}
