import { isUtf8 } from 'node:buffer';
import { displayPath } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import { attempt } from '../faults.js';
import { type InputFiles, notUtf8 } from '../files.js';
import { parseBody } from './body.js';
import { Cursor } from './cursor.js';
import type { Body } from './tree.js';

/** Reads a .tf or .tfvars file. Only its comments may have bytes that are not UTF-8. */
export function readBody(path: string, files: InputFiles): Body {
  const bytes = files.bytes(path);
  const source = MappedText.verbatim(bytes.toString(), displayPath(path));
  if (!isUtf8(bytes)) {
    const cursor = new Cursor(source);
    attempt(() => parseBody(source, cursor));
    for (let offset = 0; offset <= cursor.offset; offset = cursor.comments.get(offset) ?? offset + 1)
      if (source.text[offset] === '\ufffd') throw notUtf8(bytes, source.locate(offset));
  }
  return parseBody(source);
}
