import { gunzipSync, gzipSync } from 'node:zlib';
import type { Location } from '../source/location.js';
import { inMiB, LIMITS, pastLimit } from './limits.js';

const OS_BYTE = 9;
const UNKNOWN_OS = 0xff;

/** With Go's header, so that the bytes are the same on every host. */
export function gzip(content: string | Buffer): Buffer {
  const bytes = gzipSync(content);
  bytes[OS_BYTE] = UNKNOWN_OS;
  return bytes;
}

/** What `bytes` hold, whether they are compressed or not. */
export function uncompressed(bytes: Buffer, at?: Location): Buffer {
  return gunzip(bytes, at) ?? bytes;
}

/** Undefined when `bytes` are not whole gzip data. */
export function gunzip(bytes: Buffer, at?: Location): Buffer | undefined {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return undefined;
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.textLength });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE')
      throw pastLimit(`The gzip data inflates past the limit of ${inMiB(LIMITS.textLength)}.`, at);
    return undefined;
  }
}
