// Is a service older than its configuration?
import * as z from 'zod';
import { DISTROS } from '../../distros/distros.js';
import type { Invocation } from '../../shell/invocation.js';
import { newFinding } from '../../source/finding.js';
import { defineAudit, type Machine } from '../audit.js';
import type { Change } from '../changes.js';
import { SPARE_COPY } from '../owners.js';
import { type UnitFacts, unitSchema } from './unit-facts.js';

/** A package keeps its settings under its own name, and systemd's parts under theirs. */
const NAMED_FOR = /^\/etc\/(?:systemd\/(\w+)\.conf|default\/([\w-]+)$|([a-z][\w-]+)(?:\/|\.conf|\.d\/))/;
const SETTINGS =
  /\.(conf|cfg|cf|cnf|ini|json|ya?ml|toml|xml|env|properties|local)$|\/\w+d_config$|[a-z]file$|\/sites-\w+\/|^\/etc\/default\//;
/** Read anew by a service whenever they change, or only by clients. */
const NEEDS_NO_RESTART =
  /^\/etc\/(cron|dbus|polkit|udev|systemd\/(system|user|network)\b|ssh\/ssh_config)|\/(cli|client\w*|html|www)[/.]/;
const RELOADS = /(?<!daemon-)reload|graceful|reconfigure|\bHUP\b|SIGHUP|^supervisorctl .*update/;

export const stale = defineAudit({
  question: 'whether services run with their latest configuration',
  look: 'audit_units.running',
  answer: z.array(unitSchema),
  judge: (units, machine) => ({
    findings: units.flatMap((unit) => {
      const newer = machine.changes.filter(
        ({ by, time, path }) => by === 'hand' && time > unit.loadedAt && !SPARE_COPY.test(path),
      );
      const ofUnit = newer.find(({ path }) => unit.definition.includes(path));
      const change = ofUnit ?? newer.find((each) => isReadBy(each, unit) && !isReloadedAfter(each, machine));
      // In the cloud, an sshd that its socket starts may not have been running yet.
      if (!change || (unit.startsOnDemand && DISTROS.some(({ sshUnit }) => unit.name === `${sshUnit}.service`)))
        return [];
      // A program of the user's own may watch its files.
      const isOwn = machine.changes.some(({ path }) => path === unit.definition[0]);
      return newFinding(
        'service-stale',
        change.location,
        `${unit.name} is still running as it was before ${change.path} changed`,
        {
          evidence: `it was started or reloaded ${(change.time - unit.loadedAt).toFixed(1)}s earlier, and \`start\` does nothing to a service that is running`,
          fix: `afterwards run \`${ofUnit ? 'systemctl daemon-reload && ' : ''}systemctl restart ${unit.name}\``,
          ...(isOwn && !ofUnit && { severity: 'warning' }),
        },
      );
    }),
  }),
});

function isReadBy({ path }: Change, unit: UnitFacts): boolean {
  if (unit.arguments.includes(path)) return true;
  const [, part, ...rest] = NAMED_FOR.exec(path) ?? [];
  const name = part ? `systemd-${part}` : rest.find(Boolean);
  const isNamed = (each: string): boolean =>
    name !== undefined && each.startsWith(name) && /^d?[^a-z]/.test(each.slice(name.length));
  return SETTINGS.test(path) && !NEEDS_NO_RESTART.test(path) && unit.names.some(isNamed);
}

/** By the program's own command or a signal, which systemd does not see. */
function isReloadedAfter({ time }: Change, { commands }: Machine): boolean {
  const reloads = ({ program, args }: Invocation): boolean =>
    /^(systemctl|service|ufw)$/.test(program) ? args[0] === 'kill' : RELOADS.test([program, ...args].join(' '));
  return commands.some((command) => command.endedAt > time && reloads(command));
}
