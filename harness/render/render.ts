import { resolve } from 'node:path';
import { UsageError } from '../source/errors.js';
import { displayPath } from '../source/location.js';
import { MappedText } from '../source/mapped-text.js';
import { Fault } from '../terraform/faults.js';
import { InputFiles, Unreadable } from '../terraform/files.js';
import { gunzip } from '../terraform/gzip.js';
import type { Rendering, RenderRequest } from './request.js';

/** The user-data that a scenario, a bare file or a Terraform folder would send. */
export async function renderUserData(request: RenderRequest): Promise<Rendering[]> {
  if (!request.keys.user_data) throw new UsageError('Give user_data.', { location: request.locate([]) });
  const path = resolve(request.baseDir, request.keys.user_data);
  const files = new InputFiles();
  try {
    const bytes = files.bytes(path);
    const origin = { file: displayPath(path) };
    const text = MappedText.verbatim((gunzip(bytes) ?? bytes).toString(), origin.file);
    const payload = { bytes, text, origin, templateVariables: new Map(), variables: {}, secrets: [] };
    return [{ payload, findings: [], inputs: files.paths }];
  } catch (error) {
    if (error instanceof Unreadable) throw new UsageError(error.message, { location: request.locate(['user_data']) });
    if (error instanceof Fault) return [{ findings: error.findings, inputs: files.paths }];
    throw error;
  }
}
