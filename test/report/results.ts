import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { execa, execaSync } from 'execa';
import { chromium } from 'playwright-core';
import type { Result } from '../../harness/source/result.js';
import { ROOT } from '../support/cli.js';

const guest = {
  driver: 'lxd',
  kind: 'container',
  name: 'bootcheck-web-0123456789',
  image: 'debian-13',
  os: 'Debian 13',
  arch: 'x86_64',
  cloud_init: '25.1.4',
  datasource: 'nocloud',
} as const;
const empty = { findings: [], checks: [], notes: [] };

export const FAILED: Result = {
  name: 'web',
  outcome: 'failed',
  guest,
  findings: [
    {
      rule: 'command-failed',
      severity: 'error',
      stage: 'boot',
      file: 'web/cloud-init.yaml',
      line: 14,
      message: 'exit 1: cp',
      evidence: "cp: cannot stat '/opt/app.conf'\n100% gone\n",
      fix: 'write the file first',
      frame: '  13 | runcmd:\n> 14 |   - cp /opt/app.conf /etc/nginx/',
    },
    { rule: 'deprecated-key', severity: 'warning', stage: 'lint', file: 'web/cloud-init.yaml', message: 'an old key' },
    {
      rule: 'check-failed',
      severity: 'error',
      stage: 'check',
      file: 'web/scenario.yaml',
      line: 3,
      message: 'http /: expected status 200, got 502',
    },
    {
      rule: 'check-errored',
      severity: 'error',
      stage: 'check',
      fault: 'machine',
      file: 'web/scenario.yaml',
      line: 5,
      message: 'dns db: no name server replied',
    },
  ],
  checks: [
    { name: 'package nginx', outcome: 'passed', derived: true },
    { name: 'http /', outcome: 'failed', message: 'expected status 200, got 502', file: 'web/scenario.yaml', line: 3 },
    { name: 'http /', outcome: 'passed' },
    { name: 'dns db', outcome: 'errored', message: 'no name server replied', file: 'web/scenario.yaml', line: 5 },
    { name: 'step 1: reboot', outcome: 'skipped' },
  ],
  notes: ["a container shares the host's kernel"],
  timeline: [
    { kind: 'stage', name: 'final', start: 0, seconds: 4, boot: 1 },
    { kind: 'module', name: 'brief', start: 0, seconds: 0.01, boot: 1 },
    { kind: 'module', name: 'scripts_user', start: 2, seconds: 2, boot: 1 },
    { kind: 'command', name: 'cp', start: 3, seconds: 1, boot: 1, exit: 1, file: 'web/cloud-init.yaml', line: 14 },
  ],
  seconds: { launch: 1.2, boot: 4, total: 6.5 },
  repeat: 'bootcheck run web',
};

export const RESULTS: Result[] = [
  { ...empty, name: 'users', outcome: 'passed', guest, seconds: { total: 5 }, attempts: 2 },
  FAILED,
  {
    ...empty,
    name: 'db',
    outcome: 'errored',
    findings: [{ rule: 'machine-error', severity: 'error', stage: 'boot', fault: 'machine', message: 'LXD is down' }],
    seconds: { total: 0.25 },
    repeat: 'bootcheck run db',
  },
  { ...empty, name: 'late', outcome: 'skipped', notes: ['skipped, since another failed'], seconds: { total: 0 } },
];

export const ODD_LINES = [
  '::error::at the start',
  '  \u00a0::stop-commands::after spaces',
  'a ##[error]b ##vso[task.setvariable variable=x]y',
  '</pre></script><img src=x onerror="document.title=1"><script>document.title=2</script>',
  ']]> &amp; &nbsp; "quoted" <!-- %0A',
  '``` | [link](http://localhost/) `',
  '\x1b[31mred\x1b[0m \x1b]0;title\x07 \0\x08\x9b\u202e\uffff\ud800 a\r::warning::after a return',
];

/** A result with this text in every place that takes text. */
export function resultFullOf(text: string): Result {
  const place = { file: text, line: 1 };
  const said = { message: text, evidence: text, fix: text, frame: text };
  return {
    name: text,
    outcome: 'failed',
    artifacts: text,
    guest: { ...guest, name: text, image: text, os: text, cloud_init: text, kept: true, address: text },
    findings: [{ rule: text, severity: 'error', stage: 'check', ...place, ...said }],
    checks: [{ name: text, outcome: 'failed', message: text, ...place }],
    notes: [text],
    timeline: [{ kind: 'command', name: text, start: 0, seconds: 1, boot: 1, exit: 1, ...place }],
    seconds: { total: 1 },
    repeat: text,
  };
}

/** The lines that GitHub's or Azure's runner would take for commands. */
export function commandsIn(output: string) {
  return output.split(/\r\n?|\n/).filter((line) => /^\s*::.*::|##\[|##vso\[/s.test(line));
}

/** What libxml2 finds at an XPath. It throws for a document that is not well formed. */
export function xpath(xml: string, expression: string) {
  return execaSync('xmllint', ['--xpath', expression, '-'], { input: xml }).stdout;
}

/** Gives what is wrong with a value, by one of the published schemas. */
export function validatorOf(name: 'result' | 'scenario') {
  const schema = JSON.parse(readFileSync(join(ROOT, 'schemas', `${name}.json`), 'utf8'));
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  return (value: unknown) => (validate(value) ? [] : validate.errors);
}

export async function launchBrowser() {
  const find = 'command -v chromium || command -v google-chrome || command -v chromium-browser';
  const { stdout } = await execa('sh', ['-c', find]);
  // No name resolves, so the browser reaches nothing.
  return chromium.launch({ executablePath: stdout, args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });
}
