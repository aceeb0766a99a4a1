import { moduleIn, moduleName } from '../../observe/module-names.js';
import { clip } from '../../source/excerpts.js';

/** One record of cloud-init.log. Times are in seconds since 1970. */
export interface LogRecord {
  time: number;
  level: string;
  text: string;
  /** The file of cloud-init that wrote it. */
  writer: string;
  /** The module that wrote it, or that failed with it. It counts where the log has no steps. */
  module?: string;
  /** The innermost step that was under way. */
  span?: Span;
}

/** A stage, a module, or another step that cloud-init reports the start and the finish of. */
export interface Span {
  /** Such as `modules-final/config-scripts_user`. */
  name: string;
  /** A module's name, with underscores in every version. */
  module?: string;
  start: number;
  end?: number;
  /** A module that has had its one run in an earlier boot. */
  skipped?: boolean;
}

export interface Boot {
  records: LogRecord[];
  spans: Span[];
}

const MAX_NESTING = 20;
/** A module that fails warns of it just before, through the code that all modules share. */
const LAST_WORDS = 4;
const SECONDS_TO_FAIL = 0.1;
// More than fit in the part of a real log that is fetched.
/** Limit: boots that are judged. */
const MAX_BOOTS = 200;
const RECORD = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d),(\d{3}) - (\S+?)\[([A-Z]+)\]: /;
const EVENT = /^(start|finish): ([^:\s]+):/;
/** The packages' module logs these through the code that all modules share. */
const OF_PACKAGES =
  /^(Failed to install packages: |Failure when attempting to install packages: |Package (update|upgrade) failed)/;
const BANNER = /^Cloud-init v\. (\S+) running '([^']+)'/;

/** Splits cloud-init.log, which every boot appends to, into its boots. */
export function readBoots(log: string): Boot[] {
  const boots: LogRecord[][] = [];
  let hasBanner = false;
  for (const record of readRecords(log)) {
    const isFirstStage = BANNER.exec(record.text)?.[2] === 'init-local' || record.text.startsWith('start: init-local:');
    if (boots.length === 0 || (hasBanner && isFirstStage && boots.length < MAX_BOOTS)) {
      boots.push([]);
      hasBanner = false;
    }
    hasBanner ||= BANNER.test(record.text);
    boots.at(-1)?.push(record);
  }
  return boots.map((records) => ({ records, spans: readSpans(records) }));
}

/** The steps of one boot. Each record is given the one that it belongs to. */
function readSpans(records: readonly LogRecord[]): Span[] {
  const spans: Span[] = [];
  const lastOfModule = new Map<string | undefined, Span>();
  const add = (name: string, start: number): Span => {
    const span = { name, module: moduleIn(name), start };
    spans.push(span);
    lastOfModule.set(span.module, span);
    return span;
  };
  let open: Span[] = [];
  let bannerTime: number | undefined;
  for (const [index, record] of records.entries()) {
    const { text, time } = record;
    const [, event, name = ''] = EVENT.exec(text) ?? [];
    if (BANNER.test(text)) bannerTime = time;
    if (event === 'start') open = [...open.slice(-MAX_NESTING), add(name, time)];
    // cloud-init logs a module's failure just after its finish.
    const failed = moduleName(/^Running module (\S+) .* failed(?:\n|$)/.exec(text)?.[1]);
    if (failed) record.module = failed;
    else if (OF_PACKAGES.test(text)) record.module = 'package_update_upgrade_install';
    for (const before of failed ? records.slice(Math.max(0, index - LAST_WORDS), index) : [])
      if (time - before.time < SECONDS_TO_FAIL) before.module ??= failed;
    record.span = failed ? lastOfModule.get(failed) : open.at(-1);
    if (event !== 'finish') continue;
    // A stage starts before cloud-init has opened its log, so only its banner and its finish may be there.
    const span = open.findLast((candidate) => candidate.name === name) ?? add(name, bannerTime ?? time);
    Object.assign(span, { end: time, skipped: text.includes('previously ran') });
    open = open.filter((other) => other !== span);
  }
  return spans;
}

function readRecords(log: string): LogRecord[] {
  const records: LogRecord[] = [];
  for (const line of log.replace(/\n$/, '').split('\n')) {
    const [prefix, day, clock, milliseconds, writer = '', level = ''] = RECORD.exec(line) ?? [];
    const time = Date.parse(`${day}T${clock}.${milliseconds}Z`) / 1000;
    const last = records.at(-1);
    if (prefix && !Number.isNaN(time))
      records.push({ time, level, writer, module: /^cc_(\w+)/.exec(writer)?.[1], text: line.slice(prefix.length) });
    else if (last) last.text += `\n${line}`;
  }
  return records.map((record) => ({ ...record, text: clip(record.text) }));
}

export function versionIn(boots: readonly Boot[]): string | undefined {
  const banner = boots[0]?.records.find(({ text }) => BANNER.test(text));
  return BANNER.exec(banner?.text ?? '')?.[1]?.replace(/-.*/, '');
}

/** The datasource, named as `cloud-init status` names it. */
export function datasourceIn({ records }: Boot): string | undefined {
  const names = records.flatMap(
    ({ text }) =>
      /^(?:Loaded datasource|restored from [\w ]+:|Cloud-init v\. .*\. Datasource) DataSource(\w+)/.exec(text)?.[1] ??
      [],
  );
  return names.at(-1)?.toLowerCase();
}

/** Whether a signal ended cloud-init in this boot. From 25.2 on its status does not tell. */
export function wasSignalled({ records }: Boot): boolean {
  return records.some(isSignal);
}

export function isSignal({ text }: LogRecord): boolean {
  // Some versions write the stack over the first line of the message.
  return /^(Cloud-init \S+ received|Received signal) (SIG|\d)|^ +Filename: .*\n +Function: /.test(text);
}
