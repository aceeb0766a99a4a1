import type { CloudName } from '../source/payload.js';
import type { Aspect, TerraformResource } from '../source/resource.js';
import type { StandInRequest } from './requests/requests.js';

const MAX_NAMED = 3;

const INSTEAD: Record<Aspect, string> = {
  size: 'the default size was used',
  tags: 'only those that are known were served, some perhaps with made-up values',
  disks: 'their use was not compared with what is attached',
  identity: 'any identity got a token',
  login: 'password login was off',
  role: 'the instance had no role',
  'metadata options': 'the stand-in took the more lenient setting',
  'public address': 'the instance had one',
};

/** Notes on what the resource says and the stand-in could not follow. `settled` is what the scenario says instead. */
export function notChecked(
  resource: TerraformResource | undefined,
  settled: Partial<Record<Aspect, unknown>>,
): string[] {
  const { address, unknown = [], unmodelled = [] } = resource ?? {};
  return [
    ...unknown
      .filter((aspect) => settled[aspect] === undefined)
      .map((aspect) => `not checked: the ${aspect} of ${address} cannot be known here, so ${INSTEAD[aspect]}`),
    ...unmodelled.map((setting) => `not checked: ${setting} of ${address}, which the stand-in does not model`),
  ];
}

/** A note if the stand-in handed out something that the cloud's access rules may keep from the machine. */
export function uncheckedAccess(requests: readonly StandInRequest[], cloud: CloudName): string[] {
  const served = requests.filter(
    ({ service, item, status = 0, reason }) =>
      (item || /^(vault|blob|s3)$/.test(service)) && (status === 200 || status === 206) && reason !== 'passed-on',
  );
  const names = [...new Set(served.map(({ item, host }) => item ?? `the list of ${host}`))];
  if (names.length === 0) return [];
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  const rules = cloud === 'azure' ? 'role assignments or access policies' : 'IAM policies';
  return [
    `not checked: whether the machine may read ${names.slice(0, MAX_NAMED).join(', ')}${more}, since the stand-in has no ${rules}`,
  ];
}
