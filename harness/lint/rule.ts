import type { Distro } from '../distros/distro.js';
import { shorten } from '../source/excerpts.js';
import type { Finding, Severity } from '../source/finding.js';
import type { CloudName } from '../source/payload.js';
import type { DiskLayout } from '../source/resource.js';
import type { UserData } from '../userdata/model.js';
import type { CloudConfigSchema } from './schema-document.js';
import type { BootCommand, Shell } from './shell/code.js';

export interface LintOptions {
  cloud: { name: CloudName; adminUser?: string; disks?: DiskLayout };
  schema?: CloudConfigSchema;
  image?: string;
}

export interface LintContext extends LintOptions {
  userData: UserData;
  distro: Distro;
  /** Every piece of shell code, whether or not cloud-init runs it. */
  shells: Shell[];
  /** The commands that run during the first boot, in order. */
  commands: BootCommand[];
}

export type LintPass = (context: LintContext) => Iterable<Finding>;

/** Limit: errors, and warnings, that one group of rules reports. */
export const MAX_PER_RULE = 50;

/** An error is for what certainly cannot do what its author meant. */
export function errorIf(certain: unknown): Severity {
  return certain ? 'error' : 'warning';
}

/** A name from the user's text, short enough for a message. */
export function quote(name: string): string {
  return `\`${shorten(name, 120)}\``;
}

export function codePointOf(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
}
