import type { OverlayFile } from '../agent/overlay.js';
import { STAND_IN_HOME } from '../clouds/stand-in.js';
import { UsageError } from '../source/errors.js';
import { nodeAt, scalarAt, stringAt } from '../userdata/config-node.js';
import type { UserData } from '../userdata/model.js';
import { emptyPackage, withGuesses } from './empty-package.js';
import { guestProgram, idOf, type MockContext, type MockPart, PUBLIC_HOME, type Route, urlOf } from './part.js';
import type { MocksSpec, PackageSpec, RepositorySpec } from './schema.js';
import { matching, precision, type UrlPattern } from './url-pattern.js';

const DEB_START = '!<arch>\ndebian-binary';
/** apt checks signatures with the first up to version 2, and with the second since. */
const VERIFIERS = ['gpgv', 'sqv'];

/** `signer` numbers its key. Each `key_url` has its own, and 0 is for a repository without one. */
interface Root {
  name: string;
  url: UrlPattern;
  signer: number;
}

export async function aptMocks(apt: MocksSpec['apt'] = {}, context: MockContext): Promise<MockPart> {
  const routes: Route[] = [];
  const repositories: Record<string, object> = {};
  const roots: Root[] = [];
  const keyUrls = Object.values(apt).map(({ key_url }) => key_url && matching(urlOf(key_url)));
  for (const [key, spec] of Object.entries(apt)) {
    const [mock, given] = [idOf('apt', key), urlOf(key)];
    const url = { ...given, path: given.path.replace(/(\/\*?)?$/, '/*') };
    const signer = spec.key_url ? keyUrls.indexOf(matching(urlOf(spec.key_url))) + 1 : 0;
    roots.push({ name: key, url, signer });
    routes.push({ mock, url, pattern: matching(url), answer: { repository: key } });
    if (spec.key_url) {
      const keyUrl = urlOf(spec.key_url);
      const format = spec.key_format ?? (keyUrl.path.endsWith('.gpg') ? 'binary' : 'armored');
      routes.push({ mock, url: keyUrl, pattern: matching(keyUrl), answer: { key: format, signer } });
    }
    repositories[key] = { packages: await packagesOf(key, spec, context), signer };
  }
  return { routes, settings: { repositories }, files: roots.length > 0 ? keyPrograms(roots, context) : [] };
}

async function packagesOf(
  key: string,
  { packages }: RepositorySpec,
  { fixtures, text, locate }: MockContext,
): Promise<object[]> {
  const described: object[] = [];
  for (const [index, given] of packages.entries()) {
    const keys = ['apt', key, 'packages', index];
    if (typeof given === 'string' && given.endsWith('.deb')) {
      const { path, start } = await fixtures.add(given, keys);
      if (!start.startsWith(DEB_START))
        throw new UsageError(`${given} is not a Debian package`, { location: locate(...keys) });
      described.push({ deb: path });
    } else {
      const spec = withGuesses(typeof given === 'string' ? fromText(given) : given, text);
      const name = `${spec.name}_${spec.version.replace(/^\d+:/, '')}_all.deb`;
      described.push({ deb: `${STAND_IN_HOME}/built/${encodeURIComponent(key)}/${name}`, files: emptyPackage(spec) });
    }
  }
  return described;
}

function fromText(text: string): PackageSpec {
  const [name = '', version] = text.split('=');
  return { name, version };
}

/** What lets the vendor's own key, inline or by its id, stand for the one that signs here. */
function keyPrograms(roots: readonly Root[], { userData, text }: MockContext): OverlayFile[] {
  // apt names a downloaded list after its URL, without the scheme and with underscores for slashes.
  const lists = roots
    .toSorted((a, b) => precision(b.url) - precision(a.url))
    .map(({ name, url, signer }) => ({
      name,
      signer,
      pattern: matching(url)
        .replace(/^\w+:\/\//, '')
        .replaceAll('/', '_'),
    }));
  const files = [
    { path: `${PUBLIC_HOME}/apt.json`, content: JSON.stringify({ lists, otherKeys: otherKeys(roots, userData) }) },
    { path: `${PUBLIC_HOME}/foreign-keys`, content: '', mode: 0o622 },
    ...VERIFIERS.map((name) => guestProgram(name, 'apt_verifier')),
  ];
  if (!/\bkeyid\b|--(recv|receive-key)/.test(text)) return files;
  return [...files, guestProgram('gpg'), { path: `${PUBLIC_HOME}/key-ids`, content: '', mode: 0o666 }];
}

/** The ids that `apt.sources` gives for repositories that are not mocked. A real keyserver is asked for those. */
function otherKeys(roots: readonly Root[], { config }: UserData): string[] {
  const sources = nodeAt(config.root, 'apt', 'sources');
  const isMocked = (source: string): boolean =>
    source.split(/\s+/).some((word) => roots.some(({ url }) => new RegExp(`^${matching(url)}`).test(`${word}/`)));
  const entries = sources?.kind === 'map' ? [...sources.entries.values()] : [];
  return entries.flatMap(({ value }) => {
    const [source, id] = [stringAt(value, 'source'), scalarAt(value, 'keyid')];
    return source && id && !isMocked(source) ? id.text.text : [];
  });
}
