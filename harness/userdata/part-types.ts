export const CLOUD_CONFIG = 'text/cloud-config';
export const ARCHIVE = 'text/cloud-config-archive';
export const JSON_PATCH = 'text/cloud-config-jsonp';
export const SCRIPT = 'text/x-shellscript';
export const BOOTHOOK = 'text/cloud-boothook';
export const JINJA = 'text/jinja2';
export const NOT_MULTIPART = 'text/x-not-multipart';

/** Longest first where one starts with another. */
const PREFIXES: [prefix: string, type: string][] = [
  ['#cloud-config-archive', ARCHIVE],
  ['#cloud-config-jsonp', JSON_PATCH],
  ['#cloud-config', CLOUD_CONFIG],
  ['#cloud-boothook', BOOTHOOK],
  ['#include-once', 'text/x-include-once-url'],
  ['#include', 'text/x-include-url'],
  ['#part-handler', 'text/part-handler'],
  ['## template: jinja', JINJA],
  ['#!', SCRIPT],
];

export const HEADERS = PREFIXES.map(([prefix]) => prefix);

export const HANDLED_TYPES = [
  ...PREFIXES.map(([, type]) => type),
  ...['boot', 'instance', 'once'].map((frequency) => `${SCRIPT}-per-${frequency}`),
];

/** The type that cloud-init gives text by its first characters. */
export function sniffType(text: string): string | undefined {
  // Python's lstrip() takes every kind of space, but no byte order mark.
  const first = text.search(/[\S\ufeff]/);
  const start = text.slice(first, first + 32).toLowerCase();
  return PREFIXES.find(([prefix]) => start.startsWith(prefix))?.[1];
}

export function isSniffed(declaredType: string): boolean {
  return declaredType === 'text/plain' || declaredType === NOT_MULTIPART || declaredType === SCRIPT;
}

export function isGzipType(type: string): boolean {
  return /^application\/(gzip(-compressed|ped)?|x-compress(ed)?|x-gunzip|x-gzip(-compressed)?)$/.test(type);
}
