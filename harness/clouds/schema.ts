import * as z from 'zod';
import { SHORTEST_SECRET } from '../source/masking/forms.js';
import { CLOUD_NAMES } from '../source/payload.js';
import { isServableTag } from '../source/resource.js';

/** Lets `pick` choose the one form that a value is judged by, since a union's own error names no key. */
function oneOf<const Forms extends readonly z.ZodType[]>(
  forms: Forms,
  pick: (value: unknown) => z.ZodType,
): z.ZodType<z.output<Forms[number]>, z.input<Forms[number]>> {
  return z.preprocess((value, context) => {
    // Not safeParse, which would word the issues before the caller's error map has seen them.
    const { issues } = pick(value)._zod.run({ value, issues: [] }, { async: false }) as z.core.ParsePayload;
    context.issues.push(...issues.map((issue) => ({ ...issue, continue: false })));
    return value;
  }, z.union(forms)) as z.ZodType as z.ZodType<z.output<Forms[number]>, z.input<Forms[number]>>;
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function named(pattern: RegExp, example: string): z.ZodString {
  return z.string({ error: `expected ${example}` }).regex(pattern, `expected ${example}`);
}

function keyError(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined;
}

const scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).transform(String);
const hostname = named(/^[a-z\d][a-z\d.-]{0,62}$/i, 'a host name such as web-1').optional();
const sshKeys = z.array(z.string().min(1)).optional().describe("The default user's public keys, in OpenSSH form.");
const secretName = named(/^[a-z\d-]{1,127}$/i, "a secret's name: letters, digits and hyphens");

const plainSecret = z
  .string({ error: 'expected text in quotes, also for JSON, or {env: NAME}' })
  .refine((value) => value.trim().length >= SHORTEST_SECRET, {
    error: `a value of fewer than ${SHORTEST_SECRET} characters cannot be masked`,
  });
const environmentSecret = z.strictObject({
  env: named(/^[a-z_]\w*$/i, 'the name of an environment variable, without $').describe('The variable to read.'),
});
const secretValue = oneOf([plainSecret, environmentSecret], (value) =>
  isMap(value) && 'env' in value ? environmentSecret : plainSecret,
);

const secureParameter = z.strictObject({ secure: secretValue.describe('The value of a SecureString.') });
const parameterValue = oneOf([scalar, environmentSecret, secureParameter], (value) =>
  isMap(value) ? ('secure' in value ? secureParameter : environmentSecret) : scalar,
);

function storedFiles(example: string): z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>> {
  const name = named(/^([a-z\d$][a-z\d.-]*|\*)(\/.*)?$/, `a name such as ${example}`);
  const path = z.string({ error: 'expected the path of a file or a folder' }).min(1);
  return z.record(name, path, { error: keyError }).optional();
}

const missing = z
  .array(z.string().min(1))
  .optional()
  .describe('The names of secrets, blobs, objects or parameters that the cloud is known to lack.');

const REQUESTS_HINT = 'expected a number of requests, or "always"';
const requests = z.union([z.int({ error: REQUESTS_HINT }).min(0, REQUESTS_HINT), z.literal('always')], {
  error: REQUESTS_HINT,
});

const faults = z.strictObject({
  forbidden: requests.optional().describe('Key Vault answers this many requests with 403, as while a role propagates.'),
  throttled: requests
    .optional()
    .describe(
      'The metadata service, the token endpoint and Key Vault each answer this many requests with 429, before any 403.',
    ),
  updating: requests.optional().describe('The metadata service answers this many requests with 410.'),
  missing,
});

const identities = z.array(named(/^(system|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i, '"system", or a client id'));
const hasIdentity = z.boolean({ error: 'expected true, false or a list of identities' });
const identity = oneOf([hasIdentity, identities], (value) => (Array.isArray(value) ? identities : hasIdentity));

const azure = z.strictObject({
  name: z.literal('azure'),
  region: named(/^[a-z][a-z\d ]*$/i, 'a region such as westeurope')
    .optional()
    .describe('Default: eastus.'),
  zone: scalar
    .pipe(named(/^\d?$/, 'a zone such as 1'))
    .optional()
    .describe(
      "`compute.zone`; as on Azure, `v1.availability_zone` is the fault domain. Default: none, or the resource's lowest.",
    ),
  size: z.string().min(1).optional().describe('Default: Standard_D2s_v5.'),
  tags: z.record(z.string(), scalar).optional().describe("The machine's tags."),
  resource_group: z.string().min(1).optional().describe('Default: bootcheck.'),
  scale_set: z.string().min(1).optional().describe('The name of the scale set that the machine is in, as instance 0.'),
  hostname: hostname.describe("The computer name. Default: NAME000000 in a scale set, else the guest's name."),
  admin_user: named(/^[a-z_][\w.-]{0,31}$/i, 'a user name such as azureuser')
    .optional()
    .describe("It is made in place of the image's default user. Default: azureuser."),
  ssh_keys: sshKeys,
  imds_user_data: z
    .string()
    .optional()
    .describe("The text that the metadata service serves as the machine's userData."),
  password_login: z
    .boolean()
    .optional()
    .describe('Whether the admin user may log in with a password, which is random. Default: false.'),
  identity: identity
    .optional()
    .describe(
      "Whether the machine has a managed identity, or a list of `system` and client ids. Default: the resource's, else one that answers to any id.",
    ),
  vault: named(/^[a-z][a-z\d-]{2,23}$/i, "a vault's name such as kv-web, without .vault.azure.net")
    .optional()
    .describe('The only vault that exists. Default: every name is the same vault.'),
  secrets: z
    .record(secretName, secretValue, { error: keyError })
    .optional()
    .describe("Key Vault's secrets by name: each a value, or {env: NAME}."),
  blobs: storedFiles('releases/app.tgz').describe('A file or a folder for each container/name, in any account.'),
  faults: faults
    .optional()
    .describe(
      "Ways in which Azure's services fail. A count may be `always`, carries on across a reboot, and spares cloud-init's own requests.",
    ),
});

const ec2 = z
  .strictObject({
    name: z.literal('ec2'),
    region: named(/^[a-z]+(-[a-z]+)+-\d+$/, 'a region such as eu-west-1')
      .optional()
      .describe("Default: the zone's, else us-east-1."),
    zone: named(/^[a-z]+(-[a-z]+)+-\d+[a-z-][a-z\d-]*$/, 'a zone such as eu-west-1a')
      .optional()
      .describe("Default: the region's zone a."),
    instance_type: z.string().min(1).optional().describe('Default: t3.micro.'),
    tags: z
      .record(z.string().refine(isServableTag, 'expected a key that EC2 serves: no spaces or slashes'), scalar, {
        error: keyError,
      })
      .optional()
      .describe(
        "The instance's tags, served under meta-data/tags/instance. A resource must enable `instance_metadata_tags`.",
      ),
    hostname: hostname.describe('Default: made from the address, as ip-10-0-0-4.ec2.internal is.'),
    ssh_keys: sshKeys,
    imds: z
      .enum(['v1-and-v2', 'v2-only'])
      .optional()
      .describe(
        'With v2-only a request without a token gets 401. That is the default, except for an AMI known to be older than Ubuntu 24.04 or Amazon Linux 2023.',
      ),
    public_address: z
      .boolean()
      .optional()
      .describe('Whether the instance has one. It is 203.0.113.10, which leads nowhere. Default: false.'),
    role: named(/^[\w+=,.@-]{1,64}$/, "a role's name such as web")
      .optional()
      .describe(
        "The instance's IAM role. Default: the resource's. Without a resource it has one only if there is something to fetch.",
      ),
    objects: storedFiles('my-bucket/app.tgz').describe(
      'A file or a folder for each bucket/key of S3. The bucket `*` is any.',
    ),
    parameters: z
      .record(named(/^[\w./-]{1,1011}$/, "a parameter's name such as /app/port"), parameterValue, { error: keyError })
      .optional()
      .describe("Parameter Store's values by name: each a value, {env: NAME} or {secure: VALUE}."),
    secrets: z
      .record(named(/^[\w/+=.@-]{1,512}$/, "a secret's name such as app/db"), secretValue, { error: keyError })
      .optional()
      .describe("Secrets Manager's secrets by name: each a value, or {env: NAME}."),
    faults: z.strictObject({ missing }).optional().describe("Ways in which AWS's services fail."),
  })
  .refine(({ region = '', zone }) => zone?.startsWith(region) ?? true, {
    path: ['zone'],
    error: 'this zone is not in the region',
  });

const cloudName = z.enum(CLOUD_NAMES, { error: `expected one of ${CLOUD_NAMES.join(', ')}` });
const byName = { nocloud: z.strictObject({ name: z.literal('nocloud') }), azure, ec2 };

/** The `cloud` key of a scenario file. */
export const cloudSchema = oneOf([cloudName, byName.nocloud, azure, ec2], (value) => {
  if (!isMap(value)) return cloudName;
  const name = cloudName.safeParse(value.name).data;
  return name ? byName[name] : z.object({ name: cloudName });
}).describe("The cloud to boot as: its name, or its name with settings. Default: the resource's, else nocloud.");

export type CloudSpec = z.output<typeof cloudSchema>;
export type AzureSpec = z.output<typeof azure>;
export type Ec2Spec = z.output<typeof ec2>;
