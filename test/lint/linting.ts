import { type LintOptions, lintUserData } from '../../harness/lint/lint.js';
import { loadSchema } from '../../harness/lint/schema-cache.js';
import { runningSandbox } from '../support/sandbox.js';
import { modelOf } from '../userdata/payload.js';

const sandbox = await runningSandbox();

/** The real schema of the sandbox's default image. */
export const SCHEMA_FILE = sandbox.images.find(({ alias }) => alias === sandbox.image)?.schemaFile ?? '';
export const schema = await loadSchema({ cacheDir: '', file: SCHEMA_FILE, download: false });

export async function lintText(content: string | Buffer, cloud: LintOptions['cloud'] = { name: 'nocloud' }) {
  return lintUserData(await modelOf(content, cloud.name), { cloud, schema });
}

/** Findings as `line severity rule`. */
export function brief(findings: readonly { line?: number; severity: string; rule: string }[]) {
  return findings.map(({ line, severity, rule }) => `${line ?? 0} ${severity} ${rule}`);
}
