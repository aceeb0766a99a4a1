/** One record of cloud-init.log. Times are in seconds since 1970. */
export interface LogRecord {
  time: number;
  level: string;
  text: string;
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

const MOST_NESTING = 20;
const RECORD = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d),(\d{3}) - \S+?\[([A-Z]+)\]: /;
const EVENT = /^(start|finish): ([^:\s]+):/;
const BANNER = /^Cloud-init v\. (\S+) running '([^']+)'/;

/** Splits cloud-init.log, which every boot appends to, into its boots. */
export function readBoots(log: string): Boot[] {
  const boots: Boot[] = [];
  let boot: Boot | undefined;
  let open: Span[] = [];
  let hasBanner = false;
  for (const record of readRecords(log)) {
    const [, event, name = ''] = EVENT.exec(record.text) ?? [];
    const isFirstBanner = BANNER.exec(record.text)?.[2] === 'init-local';
    if (!boot || (hasBanner && (isFirstBanner || (event === 'start' && name === 'init-local')))) {
      boot = { records: [], spans: [] };
      boots.push(boot);
      open = [];
      hasBanner = false;
    }
    hasBanner ||= BANNER.test(record.text);
    if (event === 'start') {
      const span = { name, module: moduleIn(name), start: record.time };
      boot.spans.push(span);
      open = [...open.slice(-MOST_NESTING), span];
    }
    // cloud-init logs a module's failure just after its finish.
    const failed = moduleName(/^Running module (\S+) .* failed(?:\n|$)/.exec(record.text)?.[1]);
    record.span = failed ? boot.spans.findLast(({ module }) => module === failed) : open.at(-1);
    boot.records.push(record);
    if (event !== 'finish') continue;
    const span = open.findLast((candidate) => candidate.name === name) ?? unannounced(name, boot);
    Object.assign(span, { end: record.time, skipped: record.text.includes('previously ran') });
    open = open.filter((other) => other !== span);
  }
  return boots;
}

/** A stage starts before cloud-init has opened its log, so only its banner and its finish may be there. */
function unannounced(name: string, { records, spans }: Boot): Span {
  const start = (records.findLast(({ text }) => BANNER.test(text)) ?? records.at(-1))?.time ?? 0;
  const span = { name, module: moduleIn(name), start };
  spans.push(span);
  return span;
}

function readRecords(log: string): LogRecord[] {
  const records: LogRecord[] = [];
  for (const line of log.replace(/\n$/, '').split('\n')) {
    const [prefix, day, clock, milliseconds, level = ''] = RECORD.exec(line) ?? [];
    const time = Date.parse(`${day}T${clock}.${milliseconds}Z`) / 1000;
    const last = records.at(-1);
    if (prefix && !Number.isNaN(time)) records.push({ time, level, text: line.slice(prefix.length) });
    else if (last) last.text += `\n${line}`;
  }
  return records;
}

export function moduleIn(spanName: string): string | undefined {
  return moduleName(/\/config-(.+)/.exec(spanName)?.[1]);
}

export function moduleName(name: string | undefined): string | undefined {
  return name?.replaceAll('-', '_');
}

export function versionIn(boots: readonly Boot[]): string | undefined {
  const banner = boots[0]?.records.find(({ text }) => BANNER.test(text));
  return BANNER.exec(banner?.text ?? '')?.[1]?.replace(/-.*/, '');
}

/** The datasource, named as `cloud-init status` names it. */
export function datasourceIn({ records }: Boot): string | undefined {
  const names = records.flatMap(
    ({ text }) => /^(?:Loaded datasource|restored from [\w ]+:) DataSource(\w+)/.exec(text)?.[1] ?? [],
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
