import { UsageError } from '../source/errors.js';
import { idOf, type MockContext, type MockPart, type Route, urlOf } from './part.js';
import type { MocksSpec } from './schema.js';
import { matching, matchingBelow } from './url-pattern.js';

const NAMED_REF =
  /(?:\bgit\b.{0,200}?\s(?:-b|--branch|checkout(?:\s+-\S+)*|switch|(?:pull|fetch)\s+origin)[ =]+["']?(?:tags\/)?|\.git[@#])(\w+(?:[./+-]\w+)*)/g;

const ARCHIVE = /\.(tar|t?[gx]z|bz2|zst|zip|deb|rpm|jar|whl)$/i;

export async function urlMocks(
  urls: MocksSpec['urls'] = {},
  { fixtures, text, locate }: MockContext,
): Promise<MockPart> {
  const routes: Route[] = [];
  for (const [key, given] of Object.entries(urls)) {
    const { file, body = '', status, refs = [], ...spec } = typeof given === 'string' ? { file: given } : given;
    const [url, location] = [urlOf(key), locate('urls', key)];
    const headers = Object.fromEntries(Object.entries(spec.headers ?? {}).map(([name, value]) => [name, `${value}`]));
    const fixture = file === undefined ? undefined : await fixtures.add(file, ['urls', key]);
    const route = { mock: idOf('urls', key), url };
    if (fixture?.isFolder) {
      if (status !== undefined || url.path.includes('?'))
        throw new UsageError(`${file} is a folder, so its mock takes no status and no query`, { location });
      if (ARCHIVE.test(url.path)) {
        const fix = 'a folder is not packed: put a real archive there, for which a stub of the program will do';
        throw new UsageError(`${file} is a folder, but its URL names an archive`, { location, fix });
      }
      const answer = { folder: fixture.path, headers, refs: gitRefs(refs, text) };
      routes.push({ ...route, pattern: matchingBelow(url), answer });
    } else {
      const content = fixture
        ? { file: fixture.path }
        : { body: typeof body === 'string' ? body : JSON.stringify(body) };
      routes.push({ ...route, pattern: matching(url), answer: { ...content, status: status ?? 200, headers } });
    }
  }
  return { routes };
}

/** A plain folder is one commit, so that has every name that the config is seen to ask for. A version is a tag. */
function gitRefs(given: readonly string[], text: string): string[] {
  const named = Array.from(text.matchAll(NAMED_REF), ([, name = '']) => name);
  const refs = ['master', ...given, ...named].map(
    (name) => `refs/${/^v?\d+\.\d/.test(name) ? 'tags' : 'heads'}/${name}`,
  );
  return [...new Set(refs)];
}
