// What a cloud holds for a machine to fetch: that of its Terraform folder, and over it that of the scenario.
import type { OverlayFile } from '../../agent/overlay.js';
import type { Environment } from '../../host/settings.js';
import type { UsageError } from '../../source/errors.js';
import type { Location } from '../../source/location.js';
import { SHORTEST_SECRET } from '../../source/masking/forms.js';
import type { NamedSecret } from '../../source/masking/secret.js';
import type { Stored } from '../../source/resource.js';
import type { AzureSpec, Ec2Spec } from '../schema.js';
import { STAND_IN_HOME } from '../stand-in.js';
import { packFiles, scenarioFiles } from './files.js';
import { scenarioValues, withFields } from './secrets.js';

const PACK = `${STAND_IN_HOME}/stored.bin`;

export interface StoreContext {
  env: Environment;
  /** The folder that a file's path starts at, by its keys below `cloud`. */
  folderOf: (path: readonly PropertyKey[]) => string;
  /** Where the scenario has this path below its `cloud` key. */
  locate: (path: readonly PropertyKey[]) => Location | undefined;
}

/** What the scenario gives. A problem is thrown only when a guest is to boot: lint and render need no content. */
export interface Given {
  items: Stored[];
  problem?: UsageError;
}

export interface Store {
  /** The scenario has put something in. */
  isGiven: boolean;
  secrets: NamedSecret[];
  /** The files and folders on this host. */
  inputs: string[];
  /** `settings` is what guest/standin/apis/store.py reads. */
  pack(): Promise<{ settings: object; files: OverlayFile[] }>;
}

export function readStore(
  spec: AzureSpec | Ec2Spec,
  ofFolder: readonly Stored[],
  userData: string,
  context: StoreContext,
): Store {
  const [values, files] = [scenarioValues(spec, context), scenarioFiles(spec, context)];
  const given = [...values.items, ...files.items];
  // Key Vault takes a name in any case.
  const keyOf = ({ kind, name }: Stored): string =>
    `${kind} ${spec.name === 'azure' && kind === 'secret' ? name.toLowerCase() : name}`;
  const all = [...new Map([...ofFolder, ...given].map((item) => [keyOf(item), item])).values()];
  const missing = spec.faults?.missing ?? [];
  const served = all.filter(({ name }) => !missing.some((gone) => gone.toLowerCase() === name.toLowerCase()));
  const byName = (kind: Stored['kind'], content: (item: Stored) => unknown): object =>
    Object.fromEntries(served.filter((item) => item.kind === kind).map((item) => [item.name, content(item)]));

  return {
    isGiven: given.length > 0,
    secrets: all.flatMap((item): NamedSecret[] => {
      const { kind, name, text = '', isSecret } = item;
      const isChosen = given.includes(item);
      // A folder keeps plain settings in its vault too. One that the user-data spells out is lint's business.
      if (!isSecret || text.trim().length < SHORTEST_SECRET || (!isChosen && userData.includes(text))) return [];
      const basis = isChosen && kind === 'secret' ? 'vault' : 'marked';
      return withFields({ name: `the ${kind} ${name}`, value: text, basis });
    }),
    inputs: [...files.inputs, ...ofFolder.flatMap(({ file }) => file ?? [])],
    async pack(): ReturnType<Store['pack']> {
      const problem = values.problem ?? files.problem;
      if (problem) throw problem;
      const { index, content } = await packFiles(
        served.filter(({ kind }) => kind === 'file'),
        given,
      );
      const settings = {
        secrets: byName('secret', ({ text }) => text),
        parameters: byName('parameter', ({ text, type = 'String' }) => ({ value: text, type })),
        files: index,
        pack: PACK,
        missing,
      };
      return {
        settings,
        files: Object.keys(index).length > 0 ? [{ path: PACK, content, mode: 0o600, late: true }] : [],
      };
    },
  };
}
