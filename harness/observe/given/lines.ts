// cloud-init's lines reach people through a console, the journal, syslog or a paste. These make its two logs of them again.
import { clip } from '../../source/excerpts.js';
import { printable } from '../../source/printable.js';

/** Limit: one log that `explain` reads. Of a longer one it reads the start and the end. */
const MAX_CHARACTERS = 16 * 1024 * 1024;
/** Limit: lines of such a log. */
const MAX_LINES = 200_000;
const CUT = '[bootcheck: cut here]';
const LONGEST_LINE = 20_000;
/** What a console, the journal or syslog puts before a line of cloud-init. */
const RELAYED = /^.{0,200}?(?:\b(?:cloud-init|user-data)(?:\[\d+\])?:|\[CLOUDINIT\])(?: |$)/;
/** Where cloud-init is one process, each stage's unit is a shell, whose name the lines may have. */
const RELAYED_BY_SHELL = /^.{0,200}?\bsh\[\d+\]:(?: |$)/;
const RECORD =
  /(?:(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) ?- +)?\b([\w-]{1,60}(?:\.py)?\[(?:TRACE|DEBUG|INFO|DEPRECATED|WARNING|ERROR|CRITICAL)\]: .*)/;
const BANNER = /\bCloud-init v\. \S+ (?:running '[^']+'|finished) at (\w+, \d+ \w+ \d{4} [\d:]+ \+0000)?.*/;
const DETAIL = /^\S+\[(TRACE|DEBUG|INFO)\]/;
/** The further lines of a warning: a traceback, a command's result, or what YAML or the schema said. */
const GOES_ON =
  /^(\s|Traceback \(|(Command|Exit code|Reason|Stdout|Stderr):( |$)|[\w.]+(Error|Exception)\b|failed run of stage |-{60}$|During handling of|The above exception|(expected|found|could not find) |[\w.]+: .*(is not |not allowed|eprecated)|$)/;

export interface CloudInitLogs {
  /** As cloud-init.log. Where only its output was given, the warnings and banners in that. */
  log: string;
  output: string;
}

/** The text of a file as it was saved, redirected or wrapped by a cloud's client. A long one keeps its start and its end. */
export function textOf(bytes: Buffer | undefined): string {
  if (!bytes) return '';
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  // A chat or a web page hands spaces back as no-break ones.
  const whole = unwrap(new TextDecoder(encoding).decode(bytes)).replaceAll('\u00a0', ' ');
  const lines = keepEnds(whole).split(whole.includes('\n') ? '\n' : '\r');
  const kept = lines.length > MAX_LINES ? lines.toSpliced(MAX_LINES / 2, lines.length - MAX_LINES, CUT) : lines;
  // Of a progress bar, a terminal would show only the last state. A copy from one has its lines padded with spaces.
  return kept
    .map((line) => (line.length > LONGEST_LINE ? clip(line) : printable(line.split('\r').findLast(Boolean) ?? '')))
    .map((line) => line.trimEnd())
    .join('\n');
}

/** Cuts at line ends, so that no half of a secret escapes masking. */
function keepEnds(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  const head = text.slice(0, text.lastIndexOf('\n', MAX_CHARACTERS / 2) + 1);
  return `${head}${CUT}\n${text.slice(text.indexOf('\n', text.length - MAX_CHARACTERS / 2) + 1 || text.length)}`;
}

export function isCut(text: string): boolean {
  return text.includes(CUT);
}

/** `az` prints a boot log as a JSON string, and `aws` under `Output`. */
function unwrap(text: string): string {
  try {
    const value = /^\s*["{]/.test(text) ? JSON.parse(text) : undefined;
    return [value, value?.Output].find((each) => typeof each === 'string') ?? text;
  } catch {
    return text;
  }
}

/** Whether other programs write to it too, as to a console or the journal. */
export function isShared(text: string): boolean {
  return /^\[ *\d+\.\d+\] |^\[ *(OK|FAILED|DEPEND|TIME) *\] |^.{0,80} (systemd\[1\]|kernel): /m.test(text);
}

/** Sorts text of any of these kinds, or several pasted together, into the two logs. */
export function sortLines(text: string): CloudInitLogs {
  // syslog writes a record on one line, with `#012` for each line end.
  const lines = ownLines(text).flatMap((line) => (RECORD.test(line) ? line.split('#012') : line));
  const hasDetail = lines.some((line) => DETAIL.test(RECORD.exec(line)?.[2] ?? '') && BANNER.test(line));
  const log: string[] = [];
  const output: string[] = [];
  const seen = new Set<string>();
  let time = '1970-01-01 00:00:00,000';
  let open: { isDetail: boolean; isRepeat: boolean; isInLog?: boolean } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, stamp, said] = RECORD.exec(line) ?? [];
    const [banner, date = ''] = BANNER.exec(line) ?? [];
    time = stamp ?? stampOf(Date.parse(date)) ?? time;
    if (said) {
      // Only cloud-init.log has details, and there all lines up to the next record are a warning's.
      const isInLog = open?.isDetail || open?.isInLog;
      // A warning is in both logs.
      open = { isDetail: DETAIL.test(said), isRepeat: stamp !== undefined && seen.has(stamp + said), isInLog };
      if (!open.isDetail) seen.add(stamp + said);
      if (!open.isRepeat) log.push(`${time} - ${said}`);
    } else if (banner) {
      open = undefined;
      if (!hasDetail) log.push(`${time} - util.py[DEBUG]: ${banner}`);
    } else if (open && (GOES_ON.test(line) || (open.isDetail ? hasDetail : open.isInLog))) {
      open.isInLog &&= line !== '';
      if (!open.isRepeat) log.push(line);
    } else if (line.startsWith('Traceback (') && /\/cloud-?init\b/.test(lines[index + 1] ?? '')) {
      open = { isDetail: false, isRepeat: false };
      log.push(`${time} - main.py[ERROR]: an exception`, line);
    } else open = undefined;
    if (!open?.isDetail) output.push(line);
  }
  return { log: `${log.join('\n').trimEnd()}\n`.trimStart(), output: output.join('\n') };
}

function ownLines(text: string): string[] {
  const lines = text.split('\n');
  const isMixed = isShared(text);
  const relays = lines.some((line) => RELAYED_BY_SHELL.test(line) && BANNER.test(line))
    ? [RELAYED, RELAYED_BY_SHELL]
    : [RELAYED];
  return lines.flatMap((line) => {
    const [prefix] = relays.flatMap((relay) => relay.exec(line) ?? []);
    if (prefix !== undefined && !RECORD.test(prefix)) return line.slice(prefix.length);
    return !isMixed || RECORD.test(line) || BANNER.test(line) || line.startsWith('/var/lib/cloud/') ? line : [];
  });
}

function stampOf(milliseconds: number): string | undefined {
  if (Number.isNaN(milliseconds)) return undefined;
  return new Date(milliseconds).toISOString().replace('T', ' ').replace('.', ',').slice(0, -1);
}

/** Without the boots of the image's build, and of any other instance that the disk has been. */
export function ofLastInstance({ log, output }: CloudInitLogs): CloudInitLogs {
  const isNew = [...log.matchAll(/ targeting instance id: .{1,200} new=True$/gm)].at(-1);
  const start = isNew ? log.lastIndexOf("running 'init-local' at ", isNew.index) : -1;
  if (start < 0 || !log.slice(0, start).includes("running 'init-local' at ")) return { log, output };
  const banner = log.slice(start, log.indexOf('\n', start));
  const from = (text: string, index: number): string => text.slice(text.lastIndexOf('\n', Math.max(0, index)) + 1);
  const inOutput = output.indexOf(banner);
  return { log: from(log, start), output: inOutput < 0 ? output : from(output, inOutput) };
}

/** The first and the last time in cloud-init.log, in seconds since 1970. */
export function spanOf(log: string): [first: number, last: number] {
  const times = Array.from(log.matchAll(/^(\d{4}-\d\d-\d\d) ([\d:]{8}),(\d{3}) - /gm), ([, day, clock, fraction]) =>
    Date.parse(`${day}T${clock}.${fraction}Z`),
  ).filter((time) => time > 0);
  return [(times[0] ?? 0) / 1000, (times.at(-1) ?? 0) / 1000];
}
