import * as z from 'zod';
import { parseUrlPattern } from './url-pattern.js';

export const PACKAGE_NAME = /^[a-z\d][a-z\d+.-]+$/;
const VERSION = /^\d[\w.+~:-]*$/;
/** bootcheck's own programs in the guest need these. */
const NEEDED = /^(sh|bash|dash|env|cat|id|python3|cloud-init|systemctl|journalctl|ip|openssl)$/;

const path = z.string().min(1, 'expected the path of a file or a folder');

/** zod reports a wrong key, or a wrong form, only as "invalid". This reports each of the form that was meant. */
function textOr<T extends z.ZodType, M extends z.ZodType>(
  text: T,
  map: M,
  expected: string,
): z.ZodType<z.output<T> | z.output<M>, z.input<T> | z.input<M>> {
  return z.preprocess(
    (value, context) => {
      const isMap = typeof value === 'object' && value !== null && !Array.isArray(value);
      const issues = (isMap ? map : text).safeParse(value, { error: validKeys }).error?.issues ?? [];
      if (isMap || typeof value === 'string') context.issues.push(...(issues as z.core.$ZodRawIssue[]));
      else context.issues.push({ code: 'custom', input: value, message: `expected ${expected}` });
      return value;
    },
    z.union([text, map]),
  ) as never;
}

function validKeys({ code, inst }: z.core.$ZodRawIssue): string | undefined {
  return code === 'unrecognized_keys' && inst instanceof z.ZodObject ? Object.keys(inst.shape).join(', ') : undefined;
}

function keyedBy<T extends z.ZodType>(
  problemWith: (key: string) => string | undefined,
  value: T,
): z.ZodRecord<z.ZodString, T> {
  return z.record(z.string(), value).superRefine((map, context) => {
    for (const key of Object.keys(map)) {
      const message = problemWith(key);
      if (message) context.addIssue({ code: 'custom', path: [key], message });
    }
  });
}

function urlProblem(text: string): string | undefined {
  const parsed = parseUrlPattern(text);
  return typeof parsed === 'string' ? parsed : undefined;
}

function headerProblem(name: string): string | undefined {
  if (/^(content-length|transfer-encoding)$/i.test(name)) return 'this header follows from the body';
  return /^[\w!#$%&'*+.^`|~-]+$/.test(name) ? undefined : "expected a header's name";
}

function commandProblem(name: string): string | undefined {
  if (!/^((\/\w[\w.+-]*)*\/)?\w[\w.+-]*$/.test(name))
    return "expected a program's name or its absolute path, with no arguments";
  return NEEDED.test(name.replace(/^.*\//, ''))
    ? 'bootcheck needs this program in the guest, so it cannot be mocked'
    : undefined;
}

const status = 'expected a status from 200 to 599';
const header = z.union([z.string().regex(/^[ -~]*$/, 'expected one line of ASCII'), z.number()], {
  error: 'expected text',
});
const names = z.array(z.string().regex(/^\w[\w.@+-]*$/, 'expected a name'), 'expected a list of names');

const answerSchema = z
  .strictObject({
    file: path.describe('A file, or a folder that answers for the rest of the URL.'),
    body: z.json().describe('Text, or a map or a list to send as JSON.'),
    status: z.int(status).min(200, status).max(599, status).describe('200 unless given.'),
    headers: keyedBy(headerProblem, header).describe('The target of a redirect needs a mock too.'),
    refs: z
      .array(z.string('expected text; quote a number').regex(/^\w+([./+-]\w+)*$/, 'expected a branch or a tag'))
      .describe(
        'Branches and tags for `git clone` of a plain folder, beside main, master and those that the user-data names. A checkout by hash needs a real repository.',
      ),
  })
  .partial()
  .refine(({ file, body }) => file === undefined || body === undefined, 'give `file` or `body`, not both');

const packageSchema = z.strictObject({
  name: z.string("expected a package's name").regex(PACKAGE_NAME, "expected a package's name"),
  version: z
    .string('expected a version in quotes')
    .regex(VERSION, 'expected a version, such as "1.2.3"')
    .optional()
    .describe('Default: the one that the config pins, else 1.0.0.'),
  services: names
    .optional()
    .describe(
      'Units that it starts, which do nothing. Default: those of a like name that the config gives to systemctl.',
    ),
  users: names
    .optional()
    .describe(
      'System users that it makes, each with a group. Default: those of a like name that the config uses and does not make.',
    ),
  folders: z
    .array(z.string().regex(/^(\/\w[\w.@+-]*)+\/?$/, 'expected an absolute path'))
    .optional()
    .describe('Folders that it makes. Default: those of a like name that the config uses under /etc.'),
});

const PACKAGE = 'a name, NAME=VERSION, the path of a .deb file, or {name, version, services, users, folders}';
const packageText = z.string().refine((text) => {
  const [name = '', version = '1', ...more] = text.split('=');
  return text.endsWith('.deb') || (PACKAGE_NAME.test(name) && VERSION.test(version) && more.length === 0);
}, `expected ${PACKAGE}`);

const repositorySchema = z.strictObject({
  key_url: z
    .string()
    .superRefine((text, context) => {
      const message = urlProblem(text);
      if (message) context.addIssue({ code: 'custom', message });
    })
    .optional()
    .describe('Where the config downloads the signing key, if it does.'),
  key_format: z.enum(['armored', 'binary']).optional().describe('By default, binary if `key_url` ends in .gpg.'),
  packages: z
    .array(textOr(packageText, packageSchema, PACKAGE))
    .default([])
    .describe(
      "Each is a name, NAME=VERSION, the path of a .deb file, or a map. Installing any other is the config's fault.",
    ),
});

const SOURCE = "expected a package's name, a URL or `image`";
const exit = 'expected an exit status from 0 to 255';
const outcomeSchema = z
  .strictObject({
    exit: z.int(exit).min(0, exit).max(255, exit).describe('0 unless given.'),
    stdout: z.string('expected text; quote a number'),
    stderr: z.string('expected text; quote a number'),
    script: path.describe('A script of yours, instead of the three above.'),
    comes_with: z
      .string(SOURCE)
      .refine((text) => PACKAGE_NAME.test(text) || !urlProblem(text), SOURCE)
      .describe(
        'The package or the mocked URL after whose install or download it appears, or `image` if it is there from the start. Default: read from the config.',
      ),
  })
  .partial()
  .refine(
    ({ script, exit, stdout, stderr }) => script === undefined || (exit ?? stdout ?? stderr) === undefined,
    'a script has its own status and output',
  );

export const mocksSchema = z
  .strictObject({
    urls: keyedBy(urlProblem, textOr(path, answerSchema, 'a file, a folder, or {body, status, headers}')).describe(
      'What these URLs answer: a file, a folder or a map. `*` stands for anything, and the mock that spells out most of a URL wins. The scheme and the port count, a query only if the mock has one, and the method never.',
    ),
    apt: keyedBy(urlProblem, repositorySchema).describe(
      "Vendors' repositories, by the URL in their source or its start. Each is signed, and has every suite and component that is asked for.",
    ),
    commands: keyedBy(commandProblem, textOr(path, outcomeSchema, 'a script, or {exit, stdout, stderr}')).describe(
      'Programs by name, or by absolute path if outside /usr/local/sbin and /usr/bin: each a script or a map. The shells and what bootcheck itself needs, such as systemctl, are refused.',
    ),
  })
  .partial()
  .describe('What stands in for the hosts and the programs that a local guest lacks.');

export type MocksSpec = z.output<typeof mocksSchema>;
export type PackageSpec = z.output<typeof packageSchema>;
export type RepositorySpec = z.output<typeof repositorySchema>;
