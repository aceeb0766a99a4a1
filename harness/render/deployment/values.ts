// Reads the arguments of a part, with their lines.
import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';
import { displayPath, type Location } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import type { Run } from '../../terraform/evaluation/run.js';
import { attempt, placing, unknowable } from '../../terraform/faults.js';
import type { Settings } from '../../terraform/modules/settings.js';
import { asBool, asInteger, asString, asText } from '../../terraform/values/expect.js';
import { mappedOf, type Value } from '../../terraform/values/value.js';
import { flagOf } from '../made-up.js';
import { refused } from './part.js';

export function textAt(settings: Settings, name: string): string | undefined {
  const value = settings.get(name);
  return value && placing(value.at, () => asText(value));
}

export function isOn(settings: Settings, name: string): boolean {
  const value = settings.get(name);
  return value !== undefined && !value.assumption && placing(value.at, () => asBool(value));
}

export function integerAt(settings: Settings, name: string, least: number, most: number): number | undefined {
  const value = settings.get(name);
  if (!value) return undefined;
  const number = placing(value.at, () => asInteger(value));
  if (number >= least && number <= most) return number;
  if (value.assumption) return least;
  throw refused(`${name} must be from ${least} to ${most}, and is ${number}.`, value.at);
}

/** A made-up value can fill a gap in a script, but cannot stand for all of it. */
export function codeOf(value: Value, at: Location): MappedText {
  const { assumption } = value;
  if (assumption)
    throw unknowable(
      'unknown-value',
      `${assumption.address} is not known`,
      at,
      `Give it with ${flagOf(assumption.address)}.`,
    );
  return placing(at, () => mappedOf(asString(value), at));
}

/** Relative to Terraform's working folder. Only a text has lines. */
export function fileAt(path: string, at: Location, run: Run, limit?: number): { content: Buffer; text?: MappedText } {
  const absolute = resolve(run.dir, path);
  const content = placing(at, () => run.files.bytes(absolute, limit));
  const isText = isUtf8(content) && !content.includes(0);
  return { content, text: isText ? MappedText.verbatim(content.toString(), displayPath(absolute)) : undefined };
}

/** Has a value masked that Terraform would not show. What had to be made up for it is not listed. */
export function conceal(settings: Settings, name: string, run: Run): void {
  const [text = ''] = run.apart(() => attempt(() => textAt(settings, name)));
  if (text) run.secrets.values.add(text);
}
