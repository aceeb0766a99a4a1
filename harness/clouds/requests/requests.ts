import * as z from 'zod';

const MAX_FINDINGS = 10;

const requestSchema = z.object({
  /** Seconds since 1970, by the guest's clock. */
  time: z.number().min(0).max(1e11),
  /** cloud-init had not finished, so this is not the request of a check. */
  booting: z.boolean(),
  service: z.enum(['imds', 'identity', 'wireserver', 'dns', 'vault', 'blob', 'management', 'azure', 's3', 'aws']),
  method: z.string(),
  host: z.string().default(''),
  target: z.string(),
  /** Of an API that has one path for all. */
  operation: z.string().optional(),
  /** The name of the secret, parameter or file that it is about. */
  item: z.string().optional(),
  status: z.number().optional(),
  /** Why it was refused, or what is special about it. */
  reason: z.string().optional(),
  agent: z.string().default(''),
});

/** One request that the stand-in got. */
export type StandInRequest = z.output<typeof requestSchema>;

/** Skips lines that a reboot or the size limit cut short. */
export function parseRequests(jsonLines: string): StandInRequest[] {
  return jsonLines.split('\n').flatMap((line) => {
    try {
      return requestSchema.parse(JSON.parse(line));
    } catch {
      return [];
    }
  });
}

export function pathOf({ target }: StandInRequest): string {
  return target.split('?')[0] ?? '';
}

export function describeRequest({ method, host, target, operation, item }: StandInRequest): string {
  return [method, host + target, operation, operation && item].filter(Boolean).join(' ');
}

export function formatRequests(requests: readonly StandInRequest[]): string {
  const lines = requests.map((request) => {
    const { time, status, reason, agent } = request;
    const fields = [new Date(time * 1000).toISOString(), status ?? '---', describeRequest(request)];
    return `${[...fields, reason && `[${reason}]`, agent && `(${agent})`].filter(Boolean).join(' ')}\n`;
  });
  return lines.join('');
}

/** The service that a token was asked for. */
export function resourceOf({ service, target }: StandInRequest): string | undefined {
  return (service === 'identity' && new URLSearchParams(target.split('?')[1]).get('resource')) || undefined;
}

/** What its item is. */
export function kindOf({ service, operation = '' }: StandInRequest): 'blob' | 'object' | 'parameter' | 'secret' {
  if (service === 'blob' || service === 's3') return service === 's3' ? 'object' : 'blob';
  return operation.startsWith('AmazonSSM') ? 'parameter' : 'secret';
}

/** What it is after. A token for one service is no token for another. */
export function goalOf(request: StandInRequest): string {
  const { host, operation, item } = request;
  return [host, pathOf(request).replace(/\/$/, ''), resourceOf(request), operation, operation && item].join(' ');
}

/** As many as a report can take, each for another goal. */
export function lastOfEach<Request extends StandInRequest>(requests: readonly Request[]): Request[] {
  return [...new Map(requests.map((request) => [goalOf(request), request])).values()].slice(0, MAX_FINDINGS);
}
