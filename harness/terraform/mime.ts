import type { Location } from '../source/location.js';
import { MappedText } from '../source/mapped-text.js';
import { checkTextLength } from './limits.js';

export interface MimePart {
  /** Where the part is declared, which its headers map to. */
  at: Location;
  content: MappedText;
  contentType?: string;
  filename?: string;
  mergeType?: string;
}

export const GZIP_NEEDS_BASE64 = 'base64_encode must be true while gzip is true, which is the default.';

/** The message of the cloudinit provider, byte for byte: its first line alone ends in a bare LF. */
export function multipart(parts: readonly MimePart[], at: Location, boundary = 'MIMEBOUNDARY'): MappedText {
  checkTextLength(parts.reduce((length, { content }) => length + content.text.length, 0));
  const pieces = parts.flatMap((part) => {
    const headers = [
      `--${boundary}`,
      part.filename && `Content-Disposition: attachment; filename="${part.filename}"`,
      'Content-Transfer-Encoding: 7bit',
      `Content-Type: ${part.contentType || 'text/plain'}`,
      'Mime-Version: 1.0',
      part.mergeType && `X-Merge-Type: ${part.mergeType}`,
    ];
    return [
      MappedText.computed(`${headers.filter(Boolean).join('\r\n')}\r\n\r\n`, part.at),
      part.content,
      MappedText.computed('\r\n', part.at),
    ];
  });
  return MappedText.concat([
    MappedText.computed(`Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\r\n\r\n`, at),
    ...pieces,
    MappedText.computed(`--${boundary}--\r\n`, at),
  ]);
}
