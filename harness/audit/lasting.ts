// Does it survive a reboot?
import * as z from 'zod';
import type { RanCommand } from '../judge/history/commands.js';
import { shorten } from '../source/excerpts.js';
import { type Finding, newFinding } from '../source/finding.js';
import { withDescendants } from '../trace/records.js';
import { defineAudit, type Machine } from './audit.js';
import { type LiveState, statesSetBy } from './live-state.js';

/** Patterns for Python. */
const READ_AT_BOOT = String.raw`^/etc/(sysctl\.|fstab$|crypttab$|hostname$|netplan/|network/|networkd-dispatcher/|NetworkManager/|systemd/|cron|rc\.local$|init\.d/|modules|udev/|tmpfiles\.d/|ufw/|wireguard/|supervisor/)|/sysctl\.d/|^/var/spool/cron/|/scripts/per-boot/`;
const READ_BY_UNIT = {
  'netfilter-persistent.service': '^/etc/iptables/rules\\.v[46]$',
  'nftables.service': '^/etc/nftables\\.',
};

const EVERY_BOOT = 'or set it from bootcmd, which runs at every boot';
const KINDS: Record<LiveState['kind'], { what(name: string): string; fix(name: string): string }> = {
  unit: {
    what: (name) => `the unit ${name}`,
    fix: (name) => `use \`systemctl enable --now ${name}\`, with an [Install] section in its unit file`,
  },
  setting: {
    what: (name) => `the setting ${name}`,
    fix: () => `also write it to a file under /etc/sysctl.d, ${EVERY_BOOT}`,
  },
  firewall: {
    what: () => 'this firewall rule',
    fix: () =>
      'save the rules after the last one, as with `netfilter-persistent save`, or set them from a script in /var/lib/cloud/scripts/per-boot',
  },
  mount: { what: (name) => `the mount at ${name}`, fix: () => 'add it to /etc/fstab, or use the `mounts` key' },
  swap: { what: (name) => `the swap in ${name}`, fix: () => 'add it to /etc/fstab, or use the `swap` key' },
  network: {
    what: (name) => `the address, route or link ${name}`,
    fix: () => `put it in the network's configuration, ${EVERY_BOOT}`,
  },
  file: {
    what: (name) => `this change to ${name}`,
    fix: () => 'each boot makes the file anew: change what it is made from',
  },
  module: {
    what: (name) => `the kernel module ${name}`,
    fix: () => 'also name it in a file under /etc/modules-load.d',
  },
};
const SERVER_FIX = 'run it from a unit, and enable that';

const factsSchema = z.object({
  /** One for each state that was asked about. The value is null for what is not there now. */
  states: z.array(z.object({ value: z.string().nullable(), isSaved: z.boolean() })),
  ports: z.array(z.int()),
  /** What listens on a port, and was started by a script itself. */
  servers: z.array(
    z.object({ port: z.int(), names: z.array(z.string()), pids: z.array(z.int()), isSaved: z.boolean() }),
  ),
});
type Facts = z.output<typeof factsSchema>;

interface Loss {
  command: RanCommand;
  what: string;
  fix: string;
}

export const lasting = defineAudit({
  question: 'what a reboot would lose',
  look: 'audit_live.look',
  args: (bootstrap) => ({
    states: statesSetBy(bootstrap).map(({ command: _, ...state }) => state),
    readAtBoot: READ_AT_BOOT,
    loaders: READ_BY_UNIT,
  }),
  answer: factsSchema,
  judge(facts, machine) {
    const isUnsaved = (index: number): boolean => facts.states[index]?.isSaved === false;
    const losses = lossesAmong(facts, machine, isUnsaved, ({ isSaved }) => !isSaved).filter(
      ({ command }) => !command.isRepeated,
    );
    const warn = ({ command, what, fix }: Loss): Finding =>
      newFinding('not-kept-at-reboot', command.location, `nothing brings ${what} back after a reboot`, {
        evidence: `\`${shorten(command.text, 200)}\` runs only at the first boot`,
        fix,
      });
    return { findings: machine.willReboot ? [] : losses.map(warn) };
  },
  compare: (before, after, machine) =>
    lossesAmong(
      before,
      machine,
      (index) => after.states[index]?.value !== before.states[index]?.value,
      ({ port }) => !after.ports.includes(port),
    ).map(({ command, what, fix }) =>
      newFinding('lost-at-reboot', command.location, `the reboot lost ${what}`, { fix }),
    ),
});

function lossesAmong(
  { states, servers }: Facts,
  machine: Machine,
  isStateLost: (index: number) => boolean,
  isServerLost: (server: Facts['servers'][number]) => boolean,
): Loss[] {
  const lost = statesSetBy(machine).filter((_, index) => states[index]?.value && isStateLost(index));
  // A firewall is mended as a whole.
  const told = lost.filter(
    (state) => state.kind !== 'firewall' || state === lost.find(({ kind }) => kind === 'firewall'),
  );
  return [
    ...told.map(({ kind, name, command }) => ({ command, what: KINDS[kind].what(name), fix: KINDS[kind].fix(name) })),
    ...servers.filter(isServerLost).flatMap(({ port, pids }) => {
      const command = machine.commands.findLast(
        ({ process }) => process && withDescendants(process).some(({ pid }) => pids.includes(pid)),
      );
      return command ? { command, what: `the server on port ${port}`, fix: SERVER_FIX } : [];
    }),
  ];
}
