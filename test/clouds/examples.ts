import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { bootcheckJson, ROOT } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { runningSandbox, SANDBOX_DIR } from '../support/sandbox.js';

type Scenario = Record<string, unknown> & { cloud: object; checks: object[] };

/** These guests ask for metadata addresses, so they never boot on a backend of the host's that has a way out. */
export async function runInSandbox(args: string[], { dir = SANDBOX_DIR, env = {} } = {}) {
  const sandbox = await runningSandbox(dir);
  const pinned = { BOOTCHECK_SANDBOX_DIR: dir, BOOTCHECK_REMOTE: undefined, ...sandbox.env, ...env };
  return bootcheckJson(['run', ...args, '--driver', sandbox.backend], { env: pinned });
}

/** A copy of a shipped scenario, with other keys and with its files edited. */
export function exampleWith(
  name: string,
  change: (scenario: Scenario) => object,
  edits: Record<string, (text: string) => string> = {},
) {
  const folder = join(ROOT, 'scenarios', name);
  const files = Object.fromEntries(readdirSync(folder).map((file) => [file, readFileSync(join(folder, file), 'utf8')]));
  for (const [file, edit] of Object.entries(edits)) files[file] = edit(files[file]);
  const scenario = parse(files['scenario.yaml']);
  return folderWith({ ...files, 'scenario.yaml': stringify({ ...scenario, ...change(scenario) }) });
}

/** Keys that reboot a shipped scenario, then run its checks and its script again. */
export const REBOOTED = {
  'azure-key-vault': ({ checks }: Scenario) => ({
    steps: [{ reboot: true, checks: [rerun('/etc/shop/db-password', 'bootstrap.sh'), ...checks] }],
  }),
  'ec2-identity': ({ checks }: Scenario) => ({
    steps: [{ reboot: true, checks: [rerun('/etc/placement', 'part-001'), ...checks] }],
  }),
};

function rerun(written: string, script: string) {
  return { command: `rm ${written} && /var/lib/cloud/instance/scripts/${script}`, exit: 0 };
}
