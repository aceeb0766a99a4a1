import * as z from 'zod';
import { parseDuration } from '../../source/duration.js';
import { excerpt } from '../../source/excerpts.js';
import { defineKind, duration, type Failure, flag, outputOf, subject } from '../kind.js';
import { compare } from '../matching/match.js';
import { matchersBy } from '../matching/matcher.js';
import { showUnit, watchUnit } from '../probes.js';

const PROPERTIES = ['LoadState', 'ActiveState', 'SubState', 'UnitFileState', 'WantedBy', 'RequiredBy', 'TriggeredBy'];

export const service = defineKind({
  keys: {
    service: subject(/^\w[\w:.@\\-]*$/, 'the name of one systemd unit').describe(
      'A systemd unit. Ubuntu 24.04 starts sshd on demand, so check `ssh.socket` there.',
    ),
  },
  asserts: {
    exists: flag,
    active: flag.describe('A unit that is starting or restarting fails both true and false.'),
    enabled: flag.describe(
      'Whether it starts at boot. One with no [Install] section does if another unit pulls it in.',
    ),
    stable_for: duration.describe('It is watched for this long, and must neither stop nor start again.'),
    properties: matchersBy(z.string().regex(/^\w+$/, 'expected a property name')).describe(
      'As systemctl show has them.',
    ),
  },
  presence: 'exists',
  ask({ service, active, properties = {}, stable_for }) {
    const watch = stable_for === undefined ? [] : [watchUnit(service, parseDuration(stable_for) ?? 0)];
    return [showUnit(service, [...PROPERTIES, ...Object.keys(properties)], active), ...watch] as const;
  },
  judge(check, [facts, death]) {
    const lines = outputOf('systemctl', facts).matchAll(/^(\w+)=(.*)$/gm);
    const unit: Record<string, string> = Object.fromEntries(Array.from(lines, ([, key, value]) => [key, value]));
    const exists = unit.LoadState !== 'not-found';
    if (!exists && (check.exists || check.active || check.enabled || check.properties || check.stable_for))
      return [{ message: 'there is no such unit' }];

    const failures: Failure[] = [];
    const state = `${unit.ActiveState} (${unit.SubState})`;
    if (exists && check.exists === false) failures.push({ message: `expected no such unit, but it is ${state}` });
    if (check.active !== undefined && !hasActivity(unit, check.active)) {
      failures.push({
        message: `expected it ${check.active ? '' : 'not '}to be active, but it is ${state}`,
        evidence: facts.journal && `journal:\n${excerpt(facts.journal, 'last')}`,
        fix: check.active && unit.TriggeredBy ? `It is started on demand: check ${unit.TriggeredBy}.` : undefined,
      });
    }
    if (check.enabled !== undefined && check.enabled !== isEnabled(unit)) {
      const actual = unit.UnitFileState || unit.LoadState;
      failures.push({ message: `expected it ${check.enabled ? '' : 'not '}to be enabled, but it is ${actual}` });
    }
    if (death) {
      const message = `expected it to stay up for ${check.stable_for}, but after ${death.after.toFixed(0)}s it was ${death.state}`;
      failures.push({ message, evidence: `journal:\n${excerpt(death.journal, 'last')}` });
    }
    for (const [name, matcher] of Object.entries(check.properties ?? {})) {
      const value = unit[name];
      failures.push(...(value === undefined ? [{ message: `it has no ${name}` }] : compare(name, value, matcher)));
    }
    return failures;
  },
});

/** A unit that is starting, or restarting after a crash, is neither active nor at rest. */
function hasActivity({ ActiveState = '' }: Record<string, string>, active: boolean): boolean {
  return (active ? /^(active|reloading|refreshing)$/ : /^(inactive|failed)$/).test(ActiveState);
}

/** A unit with no [Install] section of its own still starts at boot when another pulls it in. */
function isEnabled({ UnitFileState = '', WantedBy, RequiredBy, TriggeredBy }: Record<string, string>): boolean {
  if (/^enabled(-runtime)?$/.test(UnitFileState)) return true;
  return /^(static|generated|indirect|alias)$/.test(UnitFileState) && Boolean(WantedBy || RequiredBy || TriggeredBy);
}
