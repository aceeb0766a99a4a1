// Blobs and objects: where their bytes are on this host, and how they travel to the guest.
import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { messageOf, UsageError } from '../../source/errors.js';
import type { Stored } from '../../source/resource.js';
import type { AzureSpec, Ec2Spec } from '../schema.js';
import type { Given, StoreContext } from './store.js';

/** Limit: MiB of a cloud's blobs or objects. */
const MAX_MIB = 100;

/** A folder gives each of its files, below its own name. */
export function scenarioFiles(
  spec: AzureSpec | Ec2Spec,
  { folderOf, locate }: StoreContext,
): Given & { inputs: string[] } {
  const [key, written = {}] = spec.name === 'azure' ? ['blobs', spec.blobs] : ['objects', spec.objects];
  const given: ReturnType<typeof scenarioFiles> = { items: [], inputs: [] };
  for (const [name, path] of Object.entries(written)) {
    const source = resolve(folderOf([key, name]), path);
    given.inputs.push(source);
    try {
      const isFolder = statSync(source).isDirectory();
      if (!isFolder && !/\/.*[^/]$/.test(name)) throw new Error(`it is no folder, so ${name} needs a file's name`);
      for (const below of isFolder ? readdirSync(source, { recursive: true, encoding: 'utf8' }) : ['']) {
        const file = join(source, below);
        const segments = [...name.split('/'), ...below.split(sep)].filter(Boolean);
        if (statSync(file).isFile()) given.items.push({ kind: 'file', name: segments.join('/'), file });
        else if (!isFolder) throw new Error('it is not a regular file');
      }
    } catch (error) {
      const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT';
      given.problem ??= new UsageError(
        isAbsent ? `there is no file ${path} for ${name}` : `cannot use ${path}: ${messageOf(error)}`,
        { location: locate([key, name]), fix: isAbsent ? "a path starts at this file's folder" : undefined },
      );
    }
  }
  return given;
}

/**
 * A backend takes several milliseconds for each file, so they travel as one. What is not `required` is left out if it
 * has not been built or is too large, and a boot that asks for it is told to supply it.
 */
export async function packFiles(
  items: readonly Stored[],
  required: readonly Stored[],
): Promise<{ index: Record<string, object>; content: Buffer }> {
  const [index, chunks] = [new Map<string, object>(), [] as Buffer[]];
  let offset = 0;
  const needed = new Set(required);
  for (const item of items.toSorted((a, b) => Number(needed.has(b)) - Number(needed.has(a)))) {
    const content = await contentOf(item, MAX_MIB * 2 ** 20 - offset).catch((error) => {
      if (needed.has(item)) throw new UsageError(`cannot serve ${item.name}: ${messageOf(error)}`);
    });
    if (!content) continue;
    const md5 = createHash('md5').update(content).digest('hex');
    index.set(item.name, { offset, size: content.length, md5, isPrivate: item.isPrivate });
    chunks.push(content);
    offset += content.length;
  }
  return { index: Object.fromEntries(index), content: Buffer.concat(chunks) };
}

async function contentOf({ file, text = '', isBase64 }: Stored, room: number): Promise<Buffer> {
  if (file === undefined) return Buffer.from(text, isBase64 ? 'base64' : 'utf8');
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error(`${file} is not a regular file`);
  if (stats.size > room) throw new Error(`the files together are past the limit of ${MAX_MIB} MiB`);
  return readFile(file);
}
