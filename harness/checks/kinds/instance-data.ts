import { shorten } from '../../source/excerpts.js';
import { CannotTell, defineKind, flag, wholeText } from '../kind.js';
import { compare } from '../matching/match.js';
import { jsonPath, type Value, valueMatcher } from '../matching/matcher.js';
import { select } from '../matching/patterns.js';
import { isMapping } from '../matching/precise.js';
import { inspectFile } from '../probes.js';

// The copy that every user may read, so no report can show what cloud-init holds to be secret.
const FILE = '/run/cloud-init/instance-data.json';

export const instanceData = defineKind({
  keys: {
    instance_data: jsonPath.describe(
      "A path into cloud-init's instance data, such as v1.region. What is sensitive is blanked there.",
    ),
  },
  asserts: { exists: flag, value: valueMatcher },
  presence: 'exists',
  ask: () => [inspectFile(FILE, { read: true })],
  judge(check, [{ file }]) {
    if (!file?.content) throw new CannotTell(`cloud-init wrote no ${FILE}`);
    const data: Value = JSON.parse(wholeText(FILE, file.content));
    const value = select(data, check.instance_data);
    if (check.exists === false)
      return value === undefined ? [] : [{ message: 'expected no such key, but it is there' }];
    if (value !== undefined) return compare('value', value, check.value);
    const parent = /^([\w.-]+)\.[\w-]+$/.exec(check.instance_data)?.[1] ?? '$';
    const siblings = select(data, parent);
    const evidence = isMapping(siblings) ? shorten(`${parent} has ${Object.keys(siblings).join(', ')}`) : undefined;
    return [{ message: 'there is no such key', evidence }];
  },
});
