import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../source/errors.js';
import { type Markup, markup } from '../markup.js';

/** Limit: the end of each log in the HTML report. */
const MAX_CHARACTERS = 1024 * 1024;
// Never `user-data`, the one file of a run that is not masked.
const LOG_NAME = /\.log$|^status\.json$/;
const FIRST = 'cloud-init-output.log';

/** The logs in a run's folder, which were masked when they were saved. */
export async function logsSection(folder: string | undefined): Promise<Markup | undefined> {
  if (folder === undefined) return undefined;
  try {
    const names = (await readdir(folder)).filter((name) => LOG_NAME.test(name)).sort();
    if (names.length === 0) return undefined;
    const ordered = names.toSorted((a, b) => Number(b === FIRST) - Number(a === FIRST));
    const logs = await Promise.all(ordered.map(async (name) => log(name, await readFile(join(folder, name), 'utf8'))));
    return markup`
<section class="logs"><h3>Logs <input type="search" placeholder="Search these logs" aria-label="Search these logs"></h3>${logs}
</section>`;
  } catch (error) {
    return markup`\n<section><h3>Logs</h3><p>They could not be read: ${messageOf(error)}</p></section>`;
  }
}

function log(name: string, text: string): Markup {
  const cut = text.length > MAX_CHARACTERS ? startOfTail(text) : 0;
  const skipped = text.slice(0, cut).split('\n').length - 1;
  const lines = text === '' ? 0 : text.replace(/\n$/, '').split('\n').length;
  // HTML drops the first line end after <pre>, so the log's own must come second.
  return markup`
<details class="log" data-first-line="${skipped + 1}"><summary>${name} <small>${lines} line${lines !== 1 && 's'}${cut > 0 && `; only its end is here, from line ${skipped + 1}`}</small> <output></output></summary><pre tabindex="0">
${text.slice(cut)}</pre></details>`;
}

/** At the start of a line, unless the last line alone is too long. */
function startOfTail(text: string): number {
  const earliest = text.length - MAX_CHARACTERS;
  const lineStart = text.indexOf('\n', earliest) + 1;
  return lineStart > 0 && lineStart < text.length ? lineStart : earliest;
}
