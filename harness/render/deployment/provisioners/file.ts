// The `file` provisioner. It speaks to the machine's own scp, as Terraform does, so paths and rights mean the same.
import { readdirSync, statSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { shellCommand } from '../../../host/shell-quote.js';
import type { GuestStep, StepFile } from '../../../source/deployment.js';
import { MappedText } from '../../../source/mapped-text.js';
import { unknowable } from '../../../terraform/faults.js';
import { asString } from '../../../terraform/values/expect.js';
import { mappedOf } from '../../../terraform/values/value.js';
import { type Reading, refused } from '../part.js';
import { codeOf, textAt } from '../values.js';
import type { Connection } from './connection.js';
import { localFile, localPath, MAX_UPLOAD_BYTES } from './local-files.js';
import type { Provisioner } from './provisioners.js';

/** Limit: files of a `file` provisioner. */
const MAX_ENTRIES = 2000;

export function fileUpload({ settings, resources }: Provisioner, { login }: Connection): Reading {
  const [source, content, target] = ['source', 'content', 'destination'].map(settings.get);
  const given = source ?? content;
  if (!given || (source && content)) throw refused('A file provisioner takes one of source and content.', settings.at);
  if (!target) throw refused('A file provisioner needs a destination.', settings.at);
  const destination = textAt(settings, 'destination') ?? '';

  const pieces: Buffer[] = [];
  const texts: NonNullable<GuestStep['upload']>['texts'] = [];
  let bytes = 0;
  const send = (piece: string | Buffer): void => {
    bytes += piece.length;
    if (pieces.push(Buffer.from(piece)) > 3 * MAX_ENTRIES || bytes > MAX_UPLOAD_BYTES)
      throw unknowable('unknown-value', `it sends more than ${MAX_ENTRIES} files or ${MAX_UPLOAD_BYTES >> 20} MiB`);
  };
  const sendFile = (path: string, { content, text }: Pick<StepFile, 'content' | 'text'>): void => {
    for (const piece of [`C0644 ${content.length} ${posix.basename(path)}\n`, content, '\0']) send(piece);
    if (text) texts.push({ path, text });
  };
  const sendEntry = (from: string, to: string): void => {
    if (isFolder(from)) {
      send(`D0755 0 ${basename(from)}\n`);
      sendContents(from, to);
      send('E\n');
    } else sendFile(to, localFile(from, given.at, resources));
  };
  const sendContents = (from: string, to: string): void => {
    for (const name of readdirSync(from).sort()) sendEntry(join(from, name), posix.join(to, name));
  };

  const written = source && codeOf(source, source.at).text;
  const path = written && localPath(written, resources);
  const sendsFolder = Boolean(path && isFolder(path));
  if (!path) {
    const text = mappedOf(asString(given), given.at);
    sendFile(destination, { content: Buffer.from(text.text), text });
  } else if (!sendsFolder) sendFile(destination, localFile(written, given.at, resources));
  else if (written.endsWith('/')) sendContents(path, destination);
  else sendEntry(path, posix.join(destination, basename(path)));

  // Go takes the folder of `/tmp/` to be /tmp, so such a file is saved as /tmp/tmp.
  const folder = destination.endsWith('/') ? destination : posix.dirname(destination);
  const argv = sendsFolder ? ['scp', written?.endsWith('/') ? '-drt' : '-rt', destination] : ['scp', '-dt', folder];
  const command = MappedText.computed(shellCommand(argv), target.at);
  return { steps: [{ ...login, command, upload: { stream: Buffer.concat(pieces), destination, texts } }] };
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
