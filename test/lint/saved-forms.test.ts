// User-data as Windows and editors save it.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lint } from '../../harness/index.js';
import { folderWith } from '../support/files.js';
import { config, configPart, jinja, mime, sh } from '../userdata/payload.js';
import { brief, SCHEMA_FILE } from './linting.js';

const COMMANDS = 'runcmd:\n  - |\n    echo a\n    apt install b\n  - apt install c # bootcheck: allow apt-without-yes';
/** Each has one warning, at this line. */
const SAMPLES = {
  config: [config(`# für alle\n${COMMANDS}`), 6],
  script: [sh('# für alle\napt install b'), 3],
  jinja: [jinja(`# für alle\nhostname: {{ v1.region }}\n${COMMANDS}`), 8],
  mime: [mime(configPart('hostname: a'), configPart(COMMANDS)), 14],
} as const;

type Kind = keyof typeof SAMPLES;
const always = (rule: string) => ({ config: rule, script: rule, jinja: rule, mime: rule });

/** How it is saved, and the error that names the cause where cloud-init cannot take that. */
const FORMS: [string, (text: string) => string | Buffer, Partial<Record<Kind, string>>][] = [
  ['as it is', (text) => text, {}],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n'), {}],
  ['CR', (text) => text.replaceAll('\n', '\r'), { script: 'cr-line-ends', jinja: 'cr-line-ends' }],
  ['CRLF after the first line', (text) => text.replace(/(?<=\n.*)\n/g, '\r\n'), { script: 'crlf-script' }],
  ['no final newline', (text) => text.trimEnd(), {}],
  ['blank lines at the end', (text) => `${text}\n  \n`, {}],
  ['spaces at the ends of lines', (text) => text.replace(/(?<=.)\n/g, '  \n'), {}],
  ['a byte order mark', (text) => `\ufeff${text}`, always('byte-order-mark')],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'), always('not-utf8')],
  ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(), always('not-utf8')],
  ['Latin-1', (text) => Buffer.from(text, 'latin1'), { config: 'not-utf8', script: 'not-utf8', jinja: 'not-utf8' }],
];

describe.each(FORMS)('%s', (_, save, errors) => {
  test.each(Object.keys(SAMPLES) as Kind[])('%s', async (kind) => {
    const [text, line] = SAMPLES[kind];
    const folder = folderWith({ 'mon dépôt/user data': save(text) });
    const [{ findings }] = await lint(join(folder, 'mon dépôt/user data'), { schema: SCHEMA_FILE, offline: true });
    if (errors[kind]) {
      expect(findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule)).toEqual([errors[kind]]);
    } else expect(brief(findings)).toEqual([`${line} warning apt-without-yes`]);
  });
});
