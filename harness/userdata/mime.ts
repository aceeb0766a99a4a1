// Splits a message as Python's `email` package does, keeping the source position of every body.
import type { Location } from '../source/location.js';
import type { MappedText } from '../source/mapped-text.js';
import { type Budget, checkDepth } from './limits.js';

export interface MimeHeader {
  value: string;
  location?: Location;
}

export interface MimeEntity {
  /** By lower-case name. The first of a name counts. */
  headers: Map<string, MimeHeader>;
  type: string;
  body: MappedText;
}

export interface MimeDefect {
  kind: 'no-boundary' | 'boundary-unused' | 'after-end';
  location?: Location;
}

export interface MimeMessage {
  leaves: MimeEntity[];
  defects: MimeDefect[];
}

const HEADER_LINE = /(?:From .*|([!-9;-~]*):(.*)|[ \t](.*))(?:\r?\n|\r|$)/y;

export function splitMime(
  text: MappedText,
  budget: Budget,
  message: MimeMessage = { leaves: [], defects: [] },
  depth = 0,
): MimeMessage {
  checkDepth('MIME', depth, text.locate(0));
  const entity = readEntity(text);
  if (!entity.type.startsWith('multipart/')) {
    budget.spend('parts', 1, text.locate(0));
    message.leaves.push(entity);
    return message;
  }
  const contentType = entity.headers.get('content-type');
  const boundary = headerParameter(contentType, 'boundary')?.trimEnd();
  const marks = boundary === undefined ? [] : findBoundaries(entity.body.text, boundary);
  if (!marks[0] || marks[0].closing) {
    const kind = boundary === undefined ? 'no-boundary' : 'boundary-unused';
    message.defects.push({ kind, location: contentType?.location });
    return message;
  }
  for (const [index, mark] of marks.entries()) {
    const next = marks[index + 1];
    if (mark.closing) {
      const lost = next || /^content-type:/im.test(entity.body.text.slice(mark.end));
      if (lost) message.defects.push({ kind: 'after-end', location: entity.body.locate(mark.start) });
      break;
    }
    const content = entity.body.slice(mark.end, next?.start);
    if (content.text === '') continue;
    // The line break before a boundary belongs to the boundary.
    const lineBreak = /(\r\n?|\n)$/.exec(content.text.slice(-2))?.[0] ?? '';
    splitMime(content.slice(0, content.text.length - lineBreak.length), budget, message, depth + 1);
  }
  return message;
}

export function headerParameter(header: MimeHeader | undefined, name: string): string | undefined {
  const match = new RegExp(`;\\s*${name}\\s*=\\s*(?:"([^"]*)"|([^;]*))`, 'i').exec(header?.value ?? '');
  return match?.[1] ?? match?.[2]?.trim();
}

function readEntity(text: MappedText): MimeEntity {
  const headers = new Map<string, MimeHeader>();
  let last: MimeHeader | undefined;
  let offset = 0;
  for (;;) {
    HEADER_LINE.lastIndex = offset;
    const [line, name, value, continuation] = HEADER_LINE.exec(text.text) ?? [];
    if (!line) break;
    if (name !== undefined) {
      last = { value: value?.trim() ?? '', location: text.locate(offset) };
      if (!headers.has(name.toLowerCase())) headers.set(name.toLowerCase(), last);
    } else if (last && continuation) last.value += ` ${continuation.trim()}`;
    offset += line.length;
  }
  offset += /^(\r\n?|\n)/.exec(text.text.slice(offset, offset + 2))?.[0].length ?? 0;
  const declared = headers.get('content-type')?.value.split(';')[0]?.trim().toLowerCase() ?? '';
  return { headers, type: declared.split('/').length === 2 ? declared : 'text/plain', body: text.slice(offset) };
}

function findBoundaries(text: string, boundary: string): { start: number; end: number; closing: boolean }[] {
  const marks = [];
  for (const match of text.matchAll(/(?<=^|[\r\n])--(.*)(?:\r\n?|\n|$)/g)) {
    const name = match[1]?.trimEnd();
    if (name !== boundary && name !== `${boundary}--`) continue;
    marks.push({ start: match.index, end: match.index + match[0].length, closing: name !== boundary });
  }
  return marks;
}
