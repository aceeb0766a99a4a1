import type { Answer } from '../agent/ask.js';
import { type SourceLine, sourceLines } from '../clouds/source-lines.js';
import { shorten } from '../source/excerpts.js';
import { type Finding, newFinding, type Subject } from '../source/finding.js';
import type { Location } from '../source/location.js';
import type { UserData } from '../userdata/model.js';
import type { Mocks } from './mocks.js';
import { notChecked } from './not-checked.js';
import { idOf } from './part.js';
import { mockLines, suggestMocks } from './suggest.js';
import { isLacking, type MockRequest, type MockUse } from './use.js';

const LOG = 'mock-requests.log';
const MAX_FINDINGS = 10;
const MAX_IN_A_NOTE = 3;

interface Review {
  findings?: Finding[];
  notes?: string[];
  files?: Record<string, string>;
}

/** Judges what the mocks were asked. A run that `hasFailed` may have ended before it got to one. */
export function reviewMocks(
  answer: Answer<MockUse> | undefined,
  content: { mocks?: Mocks; userData: UserData } | undefined,
  hasFailed: boolean,
): Review {
  if (!answer || !content?.mocks) return {};
  const { mocks, userData } = content;
  const use = answer.value;
  if (!use) return { notes: [`what the mocks answered is not known: ${answer.error}`] };

  const lines = sourceLines(userData);
  const placeOf = ({ url, booting }: MockRequest): Location =>
    (booting ? lineOf(url, lines)?.location : undefined) ?? { file: userData.payload.origin.file };
  const problems = [...failures(use, placeOf), ...missing(use.requests, placeOf)];
  const told = mocks.each.map((mock) => ({ ...mock, said: describeUse(mock, use) }));
  // A base's mock may be there for another scenario.
  const unused = told.filter(({ said, isInherited }) => !said && !isInherited);
  const passedOn = new Set(use.requests.filter(({ reason }) => reason === 'passed-on').map(({ url }) => url));
  const isCutShort = hasFailed || problems.length > 0;
  return {
    findings: [...problems, ...(isCutShort ? [] : unused.map(unusedFinding))],
    notes: [
      ...told.flatMap(({ key, said }) => (said ? `the mock of ${key} ${said}` : [])),
      ...(isCutShort && unused.length > 0 ? [`nothing used the mock of ${some(unused.map(({ key }) => key))}`] : []),
      ...(passedOn.size > 0 ? [`no mock covers ${some([...passedOn])}, so the real host answered`] : []),
      ...notChecked(mocks, use),
    ],
    files: { [LOG]: formatUse(use) },
  };
}

function unusedFinding({ kind, key, location }: Mocks['each'][number]): Finding {
  const fix = `Remove it, or check its ${kind === 'commands' ? 'name' : 'scheme, host and path'} against the config.`;
  return newFinding('mock-unused', location, `nothing used the mock of ${key}`, { fix });
}

function failures({ state, said, requests }: MockUse, placeOf: (request: MockRequest) => Location): Finding[] {
  if (state !== 'active') {
    const message = `the mocks' server is not running in the guest (${state || 'unknown'}), so requests to it may have failed`;
    const fix = 'It needs systemd, iproute2, openssl, ca-certificates and a kernel with veth in the guest.';
    return [newFinding('mock-failed', undefined, message, { evidence: said, fix })];
  }
  const failed = requests.filter(({ reason }) => reason === 'broken' || reason === 'untrusted');
  return failed.slice(0, MAX_FINDINGS).map((request) => {
    const { reason, url, said } = request;
    if (reason === 'broken')
      return newFinding('mock-failed', placeOf(request), `a mock could not answer ${url}`, { evidence: said });
    const message = `a client refused the certificate of ${url}, as one does that brings its own list of CAs`;
    const fix = "Make it use the guest's own list, or mock that program under `mocks.commands`.";
    return newFinding('mock-failed', placeOf(request), message, { fix });
  });
}

function missing(requests: readonly MockRequest[], placeOf: (request: MockRequest) => Location): Finding[] {
  const byUrl = new Map(requests.filter(isLacking).map((request) => [request.url, request]));
  return [...byUrl.values()].slice(0, MAX_FINDINGS).map((request) => {
    const { method, url, time, said } = request;
    const message = `no mock covers ${url}, and the guest has no way to the real host`;
    const wanted = method === 'TCP' ? undefined : { urls: [url] };
    const subject: Subject = { kind: 'request', text: url, during: [time, time], wanted };
    return newFinding('mock-missing', placeOf(request), message, { subject, evidence: said, fix: supply(request) });
  });
}

function supply({ method, url, folder }: MockRequest): string {
  if (method === 'TCP')
    return 'Only HTTP and HTTPS can be mocked. Mock the program under `mocks.commands`, or use a driver with a route out.';
  const lacks = { urls: [url] };
  if (!folder) return `Merge into the scenario:\n${mockLines(lacks)}`;
  const intoFolder = `Put it into the folder of the mock of ${folder.replace(idOf('urls', ''), '')}`;
  const isSuggested = Object.keys(suggestMocks(lacks).urls ?? {}).some((key) => idOf('urls', key) === folder);
  return isSuggested ? `${intoFolder}.` : `${intoFolder}, or merge into the scenario:\n${mockLines(lacks)}`;
}

/** Scripts build URLs from variables, so this looks for ever less of it. */
function lineOf(url: string, lines: readonly SourceLine[]): SourceLine | undefined {
  const [host = '', ...segments] = url
    .replace(/\/info\/refs$|\/(dists\/.*)?Release$/, '')
    .split('/')
    .slice(2)
    .filter(Boolean);
  const starts = segments.map((_, index) => [host, ...segments.slice(0, segments.length - index)].join('/'));
  const [whole = host, ...shorter] = starts;
  for (const text of [whole, ...segments.slice(-1).map((name) => `/${name}`), ...shorter, host.replace(/:\d+$/, '')]) {
    const line = lines.find((each) => each.text.includes(text));
    if (line) return line;
  }
  return undefined;
}

function describeUse({ kind, key }: Mocks['each'][number], { requests, calls }: MockUse): string | undefined {
  if (kind === 'commands') {
    const made = Object.hasOwn(calls, key) ? calls[key] : undefined;
    const times = made?.count === 1 ? 'once' : `${made?.count} times`;
    return (
      made && `was called ${times}: ${some(made.first.map((args) => `\`${shorten(`${key} ${args}`.trim(), 80)}\``))}`
    );
  }
  const answered = requests.filter(({ mock }) => mock === idOf(kind, key));
  const each = answered.map(
    ({ method, url, status }) => `${method} ${url.replace(/^\w+:\/\/[^/]+/, '')} with ${status}`,
  );
  return each.length > 0 ? `answered ${some(each)}` : undefined;
}

function some(items: readonly string[]): string {
  const more = items.length - MAX_IN_A_NOTE;
  return items.slice(0, MAX_IN_A_NOTE).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function formatUse({ requests, calls }: MockUse): string {
  const asked = requests.map(({ time, status, method, url, count, reason, agent }) =>
    [
      new Date(time * 1000).toISOString(),
      status ?? '---',
      method,
      url,
      count > 1 && `x${count}`,
      reason && `[${reason}]`,
      agent && `(${agent})`,
    ]
      .filter(Boolean)
      .join(' '),
  );
  const called = Object.entries(calls).flatMap(([name, { first }]) => first.map((args) => `called ${name} ${args}`));
  return [...asked, ...called].map((line) => `${line}\n`).join('');
}
