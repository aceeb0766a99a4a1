import { isIPv4 } from 'node:net';
import type { Overlay, OverlayFile } from '../agent/overlay.js';
import { domainOf, MAX_MOCKED_HOSTS, type ServedHost } from '../clouds/hosts.js';
import { STAND_IN_HOME } from '../clouds/stand-in.js';
import { UsageError } from '../source/errors.js';
import type { Location, Origins } from '../source/location.js';
import { allText } from '../userdata/all-text.js';
import type { UserData } from '../userdata/model.js';
import { aptMocks } from './apt.js';
import { listedPackages } from './arrival.js';
import { commandMocks } from './commands.js';
import { Fixtures } from './fixtures.js';
import type { MockContext, MockKind, Route } from './part.js';
import type { MocksSpec } from './schema.js';
import { precision } from './url-pattern.js';
import { urlMocks } from './urls.js';

/** A scenario's mocks, with their files found and measured. */
export interface Mocks {
  each: { kind: MockKind; key: string; location?: Location; isInherited: boolean }[];
  hosts: ServedHost[];
  /** Those that are only named, and so have no programs. */
  emptyPackages: string[];
  /** The mocked commands that the config looks for. */
  soughtCommands: string[];
  /** The snaps that the config lists, if `snap` is mocked and so installs none. */
  emptySnaps: string[];
  /** The files and folders on this host. */
  inputs: string[];
  /** Differs when one of those has changed. */
  stamp: string;
  /** What the stand-in needs to serve them. */
  overlay(): Promise<Overlay>;
}

export interface MocksRequest extends Origins {
  spec?: MocksSpec;
  guest: { proxy?: string; no_proxy?: string[] };
}

/** Throws a UsageError, at the mock's line, for a file that cannot be used. Undefined if there are no mocks. */
export async function readMocks(request: MocksRequest, userData: UserData): Promise<Mocks | undefined> {
  const { spec = {}, guest } = request;
  const locate: MockContext['locate'] = (...path) => request.locate(['mocks', ...path]);
  const each = (['urls', 'apt', 'commands'] as const).flatMap((kind) =>
    Object.keys(spec[kind] ?? {}).map((key) => ({
      kind,
      key,
      location: locate(kind, key),
      isInherited: request.distanceOf(['mocks', kind, key]) > 0,
    })),
  );
  if (each.length === 0) return undefined;

  const fixtures = new Fixtures(request);
  const context = { fixtures, userData, text: allText(userData), locate };
  const served = [await urlMocks(spec.urls, context), await aptMocks(spec.apt, context)];
  const routes = served.flatMap((part) => part.routes ?? []).sort((a, b) => precision(b.url) - precision(a.url));
  const emptyPackages = Object.values(spec.apt ?? {}).flatMap(({ packages }) =>
    packages.flatMap((one) =>
      typeof one !== 'string' ? one.name : one.endsWith('.deb') ? [] : one.replace(/=.*/, ''),
    ),
  );
  const commands = await commandMocks(spec.commands, context, { packages: emptyPackages, routes });
  const parts = [...served, commands];
  const hosts = hostsOf(routes, guest.proxy !== undefined);
  if (hosts.length > MAX_MOCKED_HOSTS)
    throw new UsageError(`the mocks are past the limit of ${MAX_MOCKED_HOSTS} hosts`, { location: locate() });
  const settings = {
    routes: routes.map(({ mock, url, pattern, answer }) => ({
      mock,
      pattern,
      hasQuery: url.path.includes('?'),
      ...answer,
    })),
    proxy: guest.proxy && { url: guest.proxy, noProxy: guest.no_proxy ?? [] },
    ...Object.assign({}, ...parts.map((part) => part.settings)),
  };

  return {
    each,
    hosts,
    emptyPackages,
    soughtCommands: commands.sought,
    emptySnaps: spec.commands?.snap ? listedPackages(userData, 'snaps') : [],
    inputs: [...fixtures.stamps.keys()],
    stamp: JSON.stringify([...fixtures.stamps].filter(([, stamp]) => stamp)),
    async overlay(): Promise<Overlay> {
      const packed = await pack([...(await fixtures.read()), ...parts.flatMap((part) => part.files ?? [])]);
      const files = [
        { path: `${STAND_IN_HOME}/mocks.json`, content: JSON.stringify(settings), mode: 0o600, late: true },
        { path: `${STAND_IN_HOME}/mocks.tar`, content: packed, mode: 0o600, late: true },
      ];
      return { files, notes: [] };
    },
  };
}

function hostsOf(routes: readonly Route[], hasProxy: boolean): ServedHost[] {
  const ports = new Map<string, Set<number>>();
  for (const { host, port } of routes.map(({ url }) => url)) {
    // `no_proxy` takes a name for its whole domain, so the stand-in must lead the rest of that to the proxy.
    for (const name of hasProxy && !isIPv4(host) ? [host, `*.${domainOf(host)}`] : [host])
      ports.set(name, (ports.get(name) ?? new Set([80, 443])).add(port));
  }
  return [...ports].map(([name, own]) => ({ name, ports: [...own] }));
}

/** A backend takes several milliseconds for each file, so they travel as one. */
async function pack(files: readonly OverlayFile[]): Promise<Uint8Array> {
  const { packTar } = await import('modern-tar');
  return packTar(
    files.map(({ path, content, mode = 0o644 }) => ({
      header: { name: path.slice(1), mode, size: Buffer.byteLength(content) },
      body: content,
    })),
  );
}
