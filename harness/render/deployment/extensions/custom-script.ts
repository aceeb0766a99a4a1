// Azure's CustomScript, version 2.
import type { StepFile } from '../../../source/deployment.js';
import type { Location } from '../../../source/location.js';
import { MappedText } from '../../../source/mapped-text.js';
import { decodeBase64 } from '../../../terraform/base64.js';
import type { Run } from '../../../terraform/evaluation/run.js';
import { uncompressed } from '../../../terraform/gzip.js';
import type { Settings } from '../../../terraform/modules/settings.js';
import { asEntries, asItems } from '../../../terraform/values/expect.js';
import type { Resources } from '../../folder/resources.js';
import { type Reading, refused } from '../part.js';
import { codeOf, conceal, isOn } from '../values.js';
import { downloadsTo, startOf, withUnixLines } from './downloads.js';
import { jsonSettings, type Keys } from './json-settings.js';

const FOLDER = '/var/lib/waagent/custom-script/download/0';
const MAX_ENCODED_SCRIPT = 256 * 1024;

const SHARED: Keys = { commandToExecute: 'string', script: 'string', fileUris: 'tuple' };
const KEYS = {
  settings: { ...SHARED, skipDos2Unix: 'bool', timestamp: 'number' },
  protected_settings: {
    ...SHARED,
    storageAccountName: 'string',
    storageAccountKey: 'string',
    managedIdentity: 'object',
  },
} satisfies Record<string, Keys>;

export function customScript(extension: Settings, resources: Resources): Reading {
  const { run } = resources.root;
  const settings = jsonSettings(extension, KEYS);
  conceal(settings, 'storageAccountKey', run);
  checkCredentials(settings);
  const [given, script, uris] = ['commandToExecute', 'script', 'fileUris'].map(settings.get);
  const start = given ?? script;
  if (!start || (given && script))
    throw refused('CustomScript takes one of "commandToExecute" and "script".', script?.at ?? settings.at);

  const mendsLineEnds = !isOn(settings, 'skipDos2Unix');
  const urls = (uris ? asItems(uris) : []).map((url) => ({ ...url, at: url.at ?? start.at }));
  const { files, downloads } = downloadsTo(FOLDER, urls, mendsLineEnds, resources);
  const own = script && scriptFile(codeOf(script, script.at).text, script.at, mendsLineEnds, run);
  const command = own ? MappedText.computed(startOf(own, '/bin/sh'), start.at) : codeOf(start, start.at);
  const step = { by: 'agent', user: 'root', shell: '/bin/sh', folder: FOLDER, command, downloads } as const;
  return { steps: [{ ...step, files: own ? [...files, own] : files }] };
}

function scriptFile(encoded: string, at: Location, mendsLineEnds: boolean, run: Run): StepFile {
  const bytes = decodeBase64(encoded);
  const silent = 'so the extension runs nothing, and may report success';
  if (!bytes) throw refused(`"script" is not base64, ${silent}.`, at, 'Wrap it in base64encode().');
  if (encoded.length > MAX_ENCODED_SCRIPT)
    throw refused(`"script" is over 256 KiB as it is encoded, ${silent}.`, at, 'Use base64gzip(), or fileUris.');
  const content = uncompressed(bytes, at);
  const text = run.encodedTexts.get(content.toString()) ?? MappedText.computed(content.toString(), at);
  const file = { path: `${FOLDER}/script.sh`, content, text, mode: 0o500 };
  return mendsLineEnds ? withUnixLines(file) : file;
}

function checkCredentials(settings: Settings): void {
  const [name, key, identity] = ['storageAccountName', 'storageAccountKey', 'managedIdentity'].map(settings.get);
  const account = name ?? key;
  if (account && !(name && key)) throw refused('"storageAccountName" and "storageAccountKey" go together.', account.at);
  if (account && identity) throw refused('A storage key and "managedIdentity" do not go together.', identity.at);
  if (identity && ['clientId', 'objectId'].every((id) => asEntries(identity).has(id)))
    throw refused('"managedIdentity" takes "clientId" or "objectId", not both.', identity.at);
}
