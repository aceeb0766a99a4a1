import * as z from 'zod';
import { parseDuration } from '../../source/duration.js';
import { excerpt } from '../../source/excerpts.js';
import { listening } from '../evidence.js';
import { defineKind, duration, type Failure, flag, origin, sourcesOf, subject } from '../kind.js';
import { compare, compareText } from '../matching/match.js';
import { matchersBy, numberMatcher, textMatcher } from '../matching/matcher.js';
import { httpRequest } from '../probes.js';

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected the name of a header');

export const http = defineKind({
  keys: {
    http: subject(
      /^(\/|:\d+(\/|$)|https?:\/\/[^/@\s]+(\/|$))/,
      '/path, :port/path or an http(s) URL with no login in it',
    )
      .refine((target) => target.includes('${') || URL.canParse(urlOf(target)), 'this is not a valid URL')
      .describe('/path or :port/path on the guest itself, or a whole URL. No proxy is used.'),
    method: subject(/^[A-Za-z]+$/, 'an HTTP method')
      .optional()
      .describe('GET by default, or POST with a `request_body`.'),
    request_headers: z.record(headerName, z.string().regex(/^[^\r\n]*$/, 'a header is one line')).optional(),
    request_body: z.string().optional(),
    follow_redirects: flag.optional().describe('Follow up to 10 redirects.'),
    address: z
      .string()
      .min(1)
      .optional()
      .describe("Connect here, whatever the URL's host resolves to. The name still goes into Host and TLS."),
    from: origin.optional(),
    insecure: flag.optional().describe('Accept any TLS certificate.'),
    ca_file: z.string().min(1).optional().describe("Trust this PEM file in the guest in place of the guest's own CAs."),
    timeout: duration.optional().describe('10s by default.'),
  },
  asserts: {
    status: numberMatcher.describe('Below 400 unless given.'),
    headers: matchersBy(headerName).describe('`null` says that there is no such header.'),
    body: textMatcher,
    final_url: textMatcher.describe('Where the redirects led.'),
  },
  acts: true,
  label: ({ http, method, from }) => [method?.toUpperCase(), http, from && `from ${from}`].filter(Boolean).join(' '),
  ask: (check) => [
    httpRequest(
      {
        url: urlOf(check.http),
        method: check.method?.toUpperCase() ?? (check.request_body === undefined ? 'GET' : 'POST'),
        headers: check.request_headers ?? {},
        body: check.request_body,
        address: check.address,
        sources: sourcesOf(check.from),
        follow: check.follow_redirects ?? false,
        insecure: check.insecure,
        ca_file: check.ca_file,
        read: check.body !== undefined,
      },
      parseDuration(check.timeout ?? ''),
    ),
  ],
  judge(check, [response]) {
    if ('failure' in response) {
      const message = `expected an answer from ${urlOf(check.http)}, got: ${response.failure}`;
      if (!/certificate/i.test(response.failure)) return [{ message, evidence: listening(response.sockets) }];
      return [{ message, fix: 'For a certificate of your own, give ca_file, or insecure: true.' }];
    }
    const { status, headers, body, url } = response;
    const wrongStatus = compare('status', status, check.status ?? { lt: 400 });
    if (wrongStatus.length > 0) {
      const evidence = headers.location ? `location: ${headers.location}` : excerpt(body.text);
      const fix = headers.location && 'To judge where it leads, add follow_redirects: true.';
      return wrongStatus.map((failure) => ({ ...failure, evidence, fix }));
    }
    return [
      ...Object.entries(check.headers ?? {}).flatMap(([name, matcher]): Failure[] => {
        const value = Object.hasOwn(headers, name.toLowerCase()) ? headers[name.toLowerCase()] : undefined;
        if (value !== undefined || matcher === null) return compare(`header ${name}`, value ?? null, matcher);
        return [{ message: `expected a header ${name}`, evidence: `headers: ${Object.keys(headers).join(', ')}` }];
      }),
      ...compareText('body', body, check.body),
      ...compare('final_url', url, check.final_url),
    ];
  },
});

export function urlOf(target: string): string {
  return /^[/:]/.test(target) ? `http://localhost${target}` : target;
}
