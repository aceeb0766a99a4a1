// Payloads and parts that cloud-init passes over, with at most a warning in its log.
import { isUtf8 } from 'node:buffer';
import type { Finding } from '../../source/finding.js';
import { nearest } from '../../source/nearest.js';
import { decodeStrictBase64, isGzip } from '../../userdata/encodings.js';
import type { Part } from '../../userdata/model.js';
import { HANDLED_TYPES, HEADERS, isSniffed, JINJA, sniffType } from '../../userdata/part-types.js';
import { codePointOf, error, type LintContext, quote, warning } from '../rule.js';

const IGNORED = 'so cloud-init ignores all of it';
const MIME_DEFECTS = {
  'no-boundary': [
    'This multipart type names no boundary, so no part is found.',
    'Add `; boundary="..."` with the text that follows `--` between the parts.',
  ],
  'boundary-unused': [
    'No line starts a part with this boundary, so no part is found.',
    'Start each part with `--` and the boundary, unindented, after a blank line that ends the headers.',
  ],
  'after-end': [
    'This boundary ends in `--`, which closes the message, so the parts below it are ignored.',
    'End only the last boundary with `--`.',
  ],
} as const;

export function* ignoredPayload({ userData }: LintContext): Iterable<Finding> {
  const { payload, parts, mimeDefects } = userData;
  const { text, bytes, origin } = payload;
  if (text.text.trim() === '') {
    yield warning(
      'empty-user-data',
      origin,
      'The user-data is empty, so cloud-init does nothing with it.',
      'Check the path of the file and the conditions in the template.',
    );
    return;
  }
  if (/^\ufffd\ufffd.?\0|^(.\0){2}|^(\0.){2}/s.test(text.text)) {
    yield error(
      'not-utf8',
      text.locate(0),
      `The file is saved as UTF-16, ${IGNORED}.`,
      'Save it as UTF-8 without a byte order mark.',
    );
    return;
  }
  if (isGzip(bytes) && text.text.startsWith('\x1f\ufffd')) {
    yield error(
      'bad-encoding',
      origin,
      `The gzip data is damaged or compressed twice, ${IGNORED}.`,
      'Compress it once.',
    );
    return;
  }
  if (!isGzip(bytes) && !isUtf8(bytes)) {
    const at = text.locate(Math.max(0, text.text.indexOf('\ufffd')));
    yield error(
      'not-utf8',
      at,
      'This line has bytes that are not UTF-8, so cloud-init drops the part that holds it.',
      'Save the file as UTF-8.',
    );
  }
  for (const { kind, location } of mimeDefects)
    yield error('broken-mime', location, MIME_DEFECTS[kind][0], MIME_DEFECTS[kind][1]);
  if (
    parts.length === 1 &&
    parts[0]?.dropped === 'type' &&
    isSniffed(parts[0].type) &&
    /^[ \t]+content-type: *multipart/i.test(text.text.replace(/^\n/, ''))
  ) {
    yield error(
      'broken-mime',
      text.locate(0),
      `The MIME headers are indented, so they are not read as headers, ${IGNORED}.`,
      'Remove the indentation. In Terraform, `<<-EOT` strips what `<<EOT` keeps.',
    );
    return;
  }
  const hasHandler = parts.some(({ type }) => type === 'text/part-handler');
  for (const part of parts) {
    if (part.corrupt)
      yield error(
        'bad-encoding',
        part.location,
        'This part is declared as gzip and is not, which stops cloud-init.',
        'Compress it and send it as base64, or declare its real type.',
      );
    else if (part.dropped === 'type' && part.body.text.trim() !== '' && (!hasHandler || isSniffed(part.type)))
      yield explainIgnored(part);
    else if (part.asciiOnly) yield* mangledText(part);
  }
}

function explainIgnored(part: Part): Finding {
  const { body, declared, type } = part;
  const { text } = body;
  const at = body.locate(Math.max(0, text.search(/\S/))) ?? part.location;
  if (declared && !isSniffed(type) && type !== JINJA) {
    const meant = nearest(type, HANDLED_TYPES) ?? sniffType(text) ?? 'text/cloud-config';
    return error(
      'unknown-part-type',
      declared.location,
      `cloud-init has no handler for ${quote(type)}, so it ignores this part.`,
      `Declare it as \`${meant}\`.`,
    );
  }
  if (text.startsWith('\ufeff')) {
    return error(
      'byte-order-mark',
      part.location,
      `An invisible byte order mark comes before the header, ${IGNORED}.`,
      'Save the file as UTF-8 without a byte order mark (BOM).',
    );
  }
  if (isBase64UserData(text)) {
    return error(
      'extra-base64',
      at,
      `This is user-data encoded as base64 once too often. Nothing decodes it, ${IGNORED}.`,
      'Remove one `base64encode()`, or set `base64_encode = false` and `gzip = false` on the `cloudinit_config`.',
    );
  }
  if (/^\s*(--\S|content-type:|mime-version:)/i.test(text.replace(/^(\s*#.*\n)+/, '')) && /content-type:/i.test(text)) {
    return error(
      'broken-mime',
      part.location,
      `This looks like MIME, but does not open with a multipart message's headers, ${IGNORED}.`,
      'Start with `Content-Type: multipart/mixed; boundary="..."`, `MIME-Version: 1.0` and a blank line, with nothing above or before them.',
    );
  }
  const first = text.trimStart().split('\n', 1)[0]?.trim() ?? '';
  const lower = /^[ \t]*(#cloud-config|#!\/|## template: jinja|#cloud-boothook)/im.exec(text);
  if (/^##?\s*template\s*:\s*jinja/i.test(first) && !part.jinja) {
    return error(
      'misspelt-header',
      at,
      `The jinja header must be spelt exactly, ${IGNORED}.`,
      'Write `## template: jinja`.',
    );
  }
  if (lower) {
    const header = quote(lower[1] === '#!/' ? '#!' : (lower[1] ?? ''));
    return error(
      'header-not-first',
      at,
      `This line comes before the ${header} header, which counts only as the first line, ${IGNORED}.`,
      `Move the ${header} line above it, or delete this line.`,
    );
  }
  const squeezed = first.toLowerCase().replace(/\s/g, '');
  const meant = /^(#+cloud[-_]?init|#*cloud.?config:?)$/.test(squeezed)
    ? '#cloud-config'
    : /^(!#?|#)\/(usr|bin)\/|^#!\//.test(squeezed)
      ? '#!'
      : first.startsWith('#') && first.length > 8
        ? nearest(squeezed.slice(0, 40), HEADERS)
        : undefined;
  if (meant)
    return error(
      'misspelt-header',
      at,
      `This is not the header \`${meant}\`, ${IGNORED}.`,
      `Start the line with exactly \`${meant}\`.`,
    );
  const header = /^["']?[\w-]+["']?:(\s|$)|^[ \t]*\{/m.test(text) ? '#cloud-config' : '#!/bin/sh';
  const where = part.jinja ? 'the line after the jinja header' : 'the first line';
  return error(
    'missing-header',
    at,
    `There is no header that says what this is, ${IGNORED}.`,
    `Make \`${header}\` ${where}.`,
  );
}

function isBase64UserData(text: string, layers = 3): boolean {
  const decoded = decodeStrictBase64(text.replace(/\s/g, ''));
  if (!decoded || layers === 0) return false;
  const inner = decoded.toString();
  return isGzip(decoded) || /^\s*#|mime-version:|^\w+:\s/i.test(inner) || isBase64UserData(inner, layers - 1);
}

function* mangledText({ text, jinja }: Part): Iterable<Finding> {
  const fix = 'Use ASCII here, or carry the text as base64 (`encoding: b64` in write_files).';
  const fatal = /[\x80-\xff]/.exec(text.text);
  // Python's email package turns these into lone surrogates, and all higher ones into `\uXXXX` text.
  const match = fatal ?? /[^\0-\x7f]/u.exec(text.text.replace(/^[ \t]*#.*/gm, (comment) => ' '.repeat(comment.length)));
  if (!match) return;
  const effect = fatal
    ? 'cloud-init drops the whole part, even if it is only in a comment'
    : 'it arrives as a backslash and its number';
  const kind = jinja ? 'jinja MIME part' : 'MIME part';
  yield error(
    'non-ascii-in-mime',
    text.locate(match.index),
    `${codePointOf(match[0])} is not ASCII, and this ${kind} is not encoded: ${effect}.`,
    fix,
  );
}

export function* unstartableScripts({ userData, calls }: LintContext): Iterable<Finding> {
  for (const script of userData.scripts) {
    const { code, kind, text } = script;
    if (kind === 'bootcmd' || kind === 'runcmd' || code.trim() === '') continue;
    const carriageReturn = code.indexOf('\r\n');
    const fatal = code.startsWith('#!') && carriageReturn === code.indexOf('\n') - 1;
    if (carriageReturn >= 0 && (fatal || /^(sh|bash|dash)$/.test(script.interpreter ?? 'sh'))) {
      const effect = fatal
        ? "its interpreter's name ends in a carriage return and it cannot start"
        : 'each such line gets a carriage return in its last word';
      yield error(
        'crlf-script',
        text.locate(carriageReturn),
        `This script has CRLF line endings that cloud-init does not convert, so ${effect}.`,
        'Save the script with LF line endings before it is encoded or embedded.',
      );
    }
    if (code.startsWith('#!') || kind === 'file') continue;
    const at = text.locate(0) ?? script.location;
    if (code.startsWith('\ufeff'))
      yield error(
        'byte-order-mark',
        at,
        'An invisible byte order mark comes before `#!`, so the script cannot start.',
        'Save the file as UTF-8 without a byte order mark (BOM).',
      );
    else if (/^\s+#!/.test(code))
      yield error(
        'indented-shebang',
        at,
        'White space comes before `#!`. cloud-init saves it with the script, which then fails with "Exec format error".',
        'Make `#!` the very first characters. In Terraform, `<<-EOT` strips the indentation that `<<EOT` keeps.',
      );
    else if (kind !== 'boothook' || calls.some((call) => call.shell.script === script))
      yield error(
        'missing-shebang',
        at,
        'This script does not start with `#!`, so it fails with "Exec format error".',
        'Make `#!/bin/sh` its first line.',
      );
  }
  for (const { content, undecodable, node, mode = 0 } of userData.files) {
    if (undecodable) {
      const at = node.entries.get('content')?.key.location;
      yield error(
        'bad-encoding',
        at,
        `This content is not valid ${undecodable}, so write_files fails here and skips the files after it.`,
        'Encode the content as `encoding` says, or remove `encoding`.',
      );
    } else if (content && mode & 0o111 && /^\s+#!\//.test(content.text)) {
      yield warning(
        'indented-shebang',
        content.locate(0),
        'White space comes before `#!`, so the line is ignored: a shell runs the file itself, and systemd cannot start it.',
        'Make `#!` the very first characters of the content.',
      );
    }
  }
}
