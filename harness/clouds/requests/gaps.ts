// Requests that the real cloud may have answered and the stand-in could not. They are never the config's fault.
import { stringify } from 'yaml';
import { type Finding, newFinding, type Subject } from '../../source/finding.js';
import type { CloudName } from '../../source/payload.js';
import type { AskedRequest } from './askers.js';
import { describeRequest, kindOf, lastOfEach, pathOf, resourceOf } from './requests.js';

type Told = [message: string, fix: string];

const IN_THE_CLOUD = 'Test that step in the cloud.';

const TELLINGS: Record<string, (request: AskedRequest, cloud: CloudName) => Told> = {
  unsupplied(request, cloud): Told {
    const { item = '' } = request;
    const kind = kindOf(request);
    const isFile = kind === 'blob' || kind === 'object';
    const value = isFile ? `fixtures/${item.split('/').at(-1)}` : 'a-made-up-value';
    const shape = isFile ? '' : "Give the value the real one's shape, and put JSON in quotes. ";
    return [
      `the bootstrap asks for the ${kind} ${item}, which neither the scenario nor the Terraform folder supplies`,
      `${toPaste(cloud, { [`${kind}s`]: { [item]: value } })}\n${shape}If the cloud lacks it too, list it in \`cloud.faults.missing\`.`,
    ];
  },
  'role-unknown': (_, cloud) => [
    "AWS's client needs the credentials of a role, and nothing says that the instance has one",
    toPaste(cloud, { role: 'app' }),
  ],
  'tag-unknown': (request, cloud) => [
    `the bootstrap asks for ${pathOf(request)}, and not all of the instance's tags are known here`,
    toPaste(cloud, { tags: { [/\/instance\/([^/]+)/.exec(pathOf(request))?.[1] ?? 'Name']: 'a-value' } }),
  ],
  gap(request): Told {
    const { service, host } = request;
    const mock = stringify({ mocks: { urls: { [`https://${host}${pathOf(request)}`]: 'fixtures/answer' } } });
    const isMockable = !/^(imds|identity|wireserver)$/.test(service);
    return [
      `the stand-in cannot answer ${describeRequest(request)}; this is a gap in bootcheck, not a fault of the config`,
      `${IN_THE_CLOUD} If the config does without the answer, allow this rule.${isMockable ? ` To supply it, add to the scenario:\n${mock.trimEnd()}` : ''}`,
    ];
  },
  untrusted: ({ host }) => [
    `a client refused the stand-in's certificate for ${host}, as one does that brings its own list of CAs; it would accept the real one`,
    "Point it at the guest's own list, which SSL_CERT_FILE names.",
  ],
  'other-resource': (request) => [
    `the stand-in gave a token for ${resourceOf(request)}, a service that it does not model and that will not accept it`,
    IN_THE_CLOUD,
  ],
};

export function findGaps(requests: readonly AskedRequest[], cloud: CloudName, file: string): Finding[] {
  const gaps = requests.filter(({ reason = '' }) => Object.hasOwn(TELLINGS, reason));
  return lastOfEach(gaps).map((request) => {
    const [message = '', fix] = TELLINGS[request.reason ?? '']?.(request, cloud) ?? [];
    const asker = request.asker();
    const subject: Subject = { kind: 'request', text: asker?.text ?? '', during: [request.time, request.time] };
    return newFinding('cloud-stand-in-gap', asker?.location ?? { file }, message, {
      fix,
      ...(request.reason === 'other-resource' ? { severity: 'warning' } : { fault: 'machine', subject }),
    });
  });
}

function toPaste(name: CloudName, settings: object): string {
  return `Add to the scenario:\n${stringify({ cloud: { name, ...settings } }, { lineWidth: 0 }).trimEnd()}`;
}
