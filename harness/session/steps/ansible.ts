// Leads Ansible to the guest, and reads what guest/ansible/bootcheck.py tells of its run.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import * as z from 'zod';
import { guestFile } from '../../agent/guest-files.js';
import type { GuestHandle } from '../../drivers/guest-handle.js';
import { shellCommand } from '../../host/shell-quote.js';
import { displayPath } from '../../source/location.js';

const REPORT = 'report.jsonl';
/** A user that the guest has logs in as itself. */
const AS_USER = 'id -- "$1" >/dev/null 2>&1 && [ "$1" != root ] && exec runuser -l "$1" -c "$2"; exec /bin/sh -c "$2"';

const location = z
  .object({ file: z.string().transform(displayPath), line: z.number() })
  .nullable()
  .transform((place) => place ?? undefined);
const eventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('no-hosts'), location }),
  z.object({ event: z.literal('failed'), location, name: z.string() }),
  z.object({
    event: z.literal('ran'),
    location,
    name: z.string(),
    module: z.string(),
    args: z.record(z.string(), z.string()),
    retries: z.boolean(),
  }),
]);
export type AnsibleEvent = z.output<typeof eventSchema>;

/**
 * Writes an inventory and a callback into `folder`, and gives the variables that make Ansible use them.
 *
 * Its "ssh" is the driver's own way in, whatever the inventory. So it needs no key, route or collection, adds nothing
 * to the guest, and reaches no other machine.
 */
export async function prepareAnsible(folder: string, { name, driver }: GuestHandle): Promise<Record<string, string>> {
  const { argv, env } = driver.terminalCommand(name);
  const [ssh, inventory, plugins] = [join(folder, 'ssh'), join(folder, 'inventory.json'), join(folder, 'plugins')];
  // The remote command is ssh's last argument.
  const script = `#!/bin/sh
for remote; do case $remote in User=*) user=\${remote#User=}; user=\${user#\\"}; user=\${user%\\"} ;; esac; done
exec env ${shellCommand([...argv, '/bin/sh', '-c', AS_USER, 'sh'], env)} "\${user:-root}" "$remote"
`;
  await writeFile(ssh, script, { mode: 0o700 });
  const variables = {
    ansible_user: 'root',
    ansible_python_interpreter: '/usr/bin/python3',
    ansible_ssh_executable: ssh,
    ansible_ssh_args: '',
    ansible_ssh_use_tty: false,
    ansible_ssh_transfer_method: 'piped',
    ansible_pipelining: true,
  };
  await writeFile(inventory, JSON.stringify({ bootcheck: { hosts: { [name]: variables } } }, null, 2));
  await mkdir(plugins);
  await writeFile(join(plugins, 'bootcheck.py'), guestFile('ansible/bootcheck.py'));
  return {
    BOOTCHECK_INVENTORY: inventory,
    BOOTCHECK_ANSIBLE_REPORT: join(folder, REPORT),
    ANSIBLE_INVENTORY: inventory,
    ANSIBLE_CALLBACK_PLUGINS: [plugins, process.env.ANSIBLE_CALLBACK_PLUGINS ?? []].flat().join(delimiter),
    ANSIBLE_HOST_PATTERN_MISMATCH: 'error',
    ANSIBLE_SSH_EXECUTABLE: ssh,
    ANSIBLE_SSH_USETTY: 'false',
    ANSIBLE_SSH_TRANSFER_METHOD: 'piped',
    ANSIBLE_PIPELINING: 'true',
  };
}

export async function readAnsibleReport(folder: string): Promise<AnsibleEvent[]> {
  const lines = (await readFile(join(folder, REPORT), 'utf8').catch(() => '')).split('\n');
  // The last is empty, or was cut short.
  return lines.slice(0, -1).map((line) => eventSchema.parse(JSON.parse(line)));
}
