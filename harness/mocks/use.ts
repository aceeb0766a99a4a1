import * as z from 'zod';

const requestSchema = z.object({
  /** Of the first such request, in seconds since 1970 by the guest's clock. */
  time: z.number().min(0).max(1e11),
  /** cloud-init had not finished, so this is not the request of a check. */
  booting: z.boolean(),
  count: z.number(),
  /** Also `TLS` for a handshake that failed, and `TCP` for what is not HTTP. */
  method: z.string(),
  /** Without its query. */
  url: z.string(),
  status: z.number().optional(),
  /** The one that answered, by `idOf`. */
  mock: z.string().optional(),
  /** Why none did. */
  reason: z.enum(['passed-on', 'missing', 'untrusted', 'broken']).optional(),
  said: z.string().optional(),
  /** The mock whose folder lacks it, by `idOf`. */
  folder: z.string().optional(),
  agent: z.string().default(''),
});

const useSchema = z.object({
  requests: z.array(requestSchema),
  /** By command, with the arguments of its first calls. */
  calls: z.record(z.string(), z.object({ count: z.number(), first: z.array(z.string()) })),
  /** The mocked commands that the image lacks, and that were there from the start. */
  early: z.array(z.string()).optional(),
  /** The repositories for which apt had a key that is not from their `key_url`. */
  foreignKeys: z.array(z.string()).optional(),
  /** Of the stand-in's unit, with its last words. */
  state: z.string(),
  said: z.string(),
});

/** Equal requests to a mocked host. */
export type MockRequest = z.output<typeof requestSchema>;
/** All that the mocks were asked in a run. */
export type MockUse = z.output<typeof useSchema>;

export const MOCK_USE_QUESTION = {
  probe: 'mock_use',
  imports: ['stand_in', 'mock_calls'],
  args: null,
  answer: useSchema,
};

/** What a client asks for in case it is there, and does well without. */
const OPTIONAL: [agent: RegExp, url: RegExp][] = [
  [/^pip\//, /\/pip\/(json)?$|\.metadata$/],
  [/^(npm|yarn|pnpm)\//, /\/npm$|\/-\/npm\/v1\//],
  [/\bAPT-/, /\/(InRelease|Release\.gpg|Packages\.\w+|Translation-[\w.]+|en(\.\w+)?|Sources(\.\w+)?)$|\/by-hash\//],
  [/^Go-http-client/, /\/sumdb\/[^/]+\/supported$/],
];

/** No mock covered it, no real host could be reached, and its client needed it. */
export function isLacking({ reason, agent, url }: MockRequest): boolean {
  return reason === 'missing' && !OPTIONAL.some(([client, path]) => client.test(agent) && path.test(url));
}
