// The files on Terraform's own machine that a provisioner sends.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { StepFile } from '../../../source/deployment.js';
import type { Location } from '../../../source/location.js';
import { attempt, unknowable } from '../../../terraform/faults.js';
import type { Block } from '../../../terraform/syntax/tree.js';
import type { Resource, Resources } from '../../folder/resources.js';
import { codeOf, fileAt, textAt } from '../values.js';

/** Limit: what a provisioner uploads. */
export const MAX_UPLOAD_BYTES = 32 << 20;

export function localPath(path: string, { root }: Resources): string {
  return resolve(root.run.dir, path.replace(/^~(?=\/|$)/, homedir));
}

/** What a `local_file` will write there, or else what is there now. */
export function localFile(path: string, at: Location, resources: Resources): Pick<StepFile, 'content' | 'text'> {
  const { run } = resources.root;
  const absolute = localPath(path, resources);
  const isWriter = ({ settings }: Resource): boolean =>
    localPath(textAt(settings, 'filename') ?? '', resources) === absolute;
  const [writer] = run.apart(() =>
    resources.ofType('local_file', 'local_sensitive_file').find((one) => attempt(() => isWriter(one))),
  );
  const content = writer?.settings.get('content');
  if (content) {
    const text = codeOf(content, content.at);
    return { content: Buffer.from(text.text), text };
  }
  // One outside the folder, such as a key, is only on the machine that applies it.
  const mayComeLater = (): boolean =>
    !absolute.startsWith(resolve(run.dir, '..')) || resources.where(makesFiles).length > 0;
  if (writer || (!existsSync(absolute) && (run.assumptions?.isIn(path) || mayComeLater())))
    throw unknowable('unknown-value', `${path} is not there before an apply`, at);
  return fileAt(absolute, at, run, MAX_UPLOAD_BYTES);
}

function makesFiles({ labels: [type], blocks }: Block): boolean {
  return type === 'archive_file' || type === 'template_dir' || blocks.some(({ labels }) => labels[0] === 'local-exec');
}
