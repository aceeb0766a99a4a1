// The user-data that a machine had, tied to the lines of the source that it came from.
import { diffArrays } from 'diff';
import type { RenderedScenario } from '../../plan/render.js';
import { UsageError } from '../../source/errors.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { fits } from '../../source/fits.js';
import { MappedText } from '../../source/mapped-text.js';
import { Masker } from '../../source/masking/masker.js';
import type { MadeUp, Payload } from '../../source/payload.js';
import { Fault } from '../../terraform/faults.js';
import { uncompressed } from '../../terraform/gzip.js';
import { inMiB, LIMITS } from '../../terraform/limits.js';
import { decodeStrictBase64 } from '../../userdata/encodings.js';
import { secretsInPlace, usesAt } from './secrets.js';

/** Past this many changed lines, it is another file altogether. */
const MAX_CHANGES = 2000;
const FIX = 'give the source at the revision, and with the variables, that the machine was made from';

/** What a boot is judged against. */
export interface Tied {
  payload: Payload;
  /** That the source is not what the machine had. */
  findings: Finding[];
  /** What the machine had in the place of the source's secrets. */
  secrets: string[];
  /** The number of lines that only one of the two has. */
  distance: number;
}

/** Lines of the source, and those that the machine had in their place. */
interface Hunk {
  ours: MappedText[];
  theirs: MappedText[];
  isSame: boolean;
}

export function payloadOf(bytes: Buffer, file: string): Payload {
  const tooLarge = new UsageError(`${file} is past the limit of ${inMiB(LIMITS.textLength)} for user-data`);
  if (bytes.length > LIMITS.textLength) throw tooLarge;
  try {
    const text = MappedText.verbatim(uncompressed(bytes).toString(), file);
    return { bytes, text, origin: { file }, templateVariables: new Map(), variables: {} };
  } catch (error) {
    throw error instanceof Fault ? tooLarge : error;
  }
}

/** The machine's own bytes. Each line that the source has too is at the source's line, and any other at its own. */
export function tie(own: Payload, source: Payload, { secrets, madeUp }: RenderedScenario): Tied {
  // The EC2 datasource undoes one spare layer of base64 before it saves the user-data.
  if (decodeStrictBase64(source.text.text)?.equals(own.bytes))
    return { payload: source, findings: [], secrets: [], distance: 0 };
  const masker = new Masker(secrets);
  const pieces: MappedText[] = [];
  const hidden: string[] = [];
  const differing: MappedText[] = [];
  for (const { ours, theirs, isSame } of hunksOf(linesOf(source.text), linesOf(own.text))) {
    const isKept = isSame || (ours.length > 0 && ours.every((line) => isMadeUp(line, theirs, madeUp)));
    if (!isKept) differing.push(...ours, ...theirs);
    for (const line of theirs) {
      const [twin] = ours;
      pieces.push(
        !isKept || !twin ? line : twin.text === line.text ? twin : MappedText.computed(line.text, twin.locate(0)),
      );
    }
    if (!isSame) hidden.push(...ours.flatMap((line) => secretsInPlace(line, theirs, masker, madeUp)));
  }
  const differences = differing.filter(({ text }) => text.trim() !== '');
  const message = `the logs are of other user-data than this source renders, from here on\nwhat the machine had was judged, and its own lines are named in ${own.origin.file}`;
  return {
    payload: { ...source, bytes: own.bytes, text: MappedText.concat(pieces), madeUpBytes: undefined },
    findings: differences
      .slice(0, 1)
      .map((line) => newFinding('user-data-changed', line.locate(0), message, { fix: FIX })),
    secrets: hidden,
    distance: differences.length,
  };
}

/** Single lines side by side, or else stretches of unequal length. */
function hunksOf(ours: MappedText[], theirs: MappedText[]): Hunk[] {
  const plain = (lines: MappedText[]): string[] => lines.map(({ text }) => text.replace(/\r?\n$/, ''));
  const changes = diffArrays(plain(ours), plain(theirs), { maxEditLength: MAX_CHANGES });
  if (!changes) return [{ ours, theirs, isSame: false }];
  const hunks: Hunk[] = [];
  for (const { added, removed, count } of changes) {
    const isSame = !added && !removed;
    const hunk = { ours: added ? [] : ours.splice(0, count), theirs: removed ? [] : theirs.splice(0, count), isSame };
    const last = hunks.at(-1);
    if (added && last && !last.isSame) last.theirs = hunk.theirs;
    else hunks.push(hunk);
  }
  return hunks.flatMap((hunk) =>
    hunk.ours.length === hunk.theirs.length
      ? hunk.ours.map((line, index) => ({ ...hunk, ours: [line], theirs: hunk.theirs.slice(index, index + 1) }))
      : hunk,
  );
}

/** Whether the machine's lines may be this one with real values. Those can have any number of lines. */
function isMadeUp(line: MappedText, theirs: readonly MappedText[], madeUp: MadeUp | undefined): boolean {
  const literals = (madeUp?.texts ?? []).reduce(
    (parts, { text }) => parts.flatMap((part) => (text ? part.split(text) : part)),
    [line.text.trim()],
  );
  if (literals.length > 1 && theirs.length === 1) return fits(theirs[0]?.text.trim() ?? '', literals);
  return literals.length > 1 || usesAt(line, madeUp).length > 0;
}

/** Without the machine's copy, only the size that cloud-init logged can tell. Go and zlib compress to other sizes. */
export function compareSize(source: Payload, { madeUp }: RenderedScenario, size: number | undefined): Tied {
  const { bytes, text, origin } = source;
  const isExact =
    !madeUp?.values.length && bytes.length === Buffer.byteLength(text.text) && !decodeStrictBase64(text.text);
  // On the way, a last line end gets lost or added, and a checkout may have other line ends.
  const sizes = [text.text, text.text.replaceAll('\r\n', '\n')].flatMap((each) => [each, each.trimEnd(), `${each}\n`]);
  const distance =
    isExact && size !== undefined ? Math.min(...sizes.map((each) => Math.abs(size - Buffer.byteLength(each)))) : 0;
  const message = `the logs are of other user-data than this source renders: the machine had ${size} bytes, and this is ${bytes.length}\nso a line that is named may not be the one that ran`;
  const findings = distance > 0 ? [newFinding('user-data-changed', origin, message, { fix: FIX })] : [];
  return { payload: source, findings, secrets: [], distance };
}

function linesOf(whole: MappedText): MappedText[] {
  return Array.from(whole.text.matchAll(/[^\n]*\n|[^\n]+/g), ({ 0: line, index }) =>
    whole.slice(index, index + line.length),
  );
}
