import { MappedText } from '../../source/mapped-text.js';
import { decodeBase64 } from '../../terraform/base64.js';
import type { Run } from '../../terraform/evaluation/run.js';
import { placing, refusal } from '../../terraform/faults.js';
import { uncompressed } from '../../terraform/gzip.js';
import { type Settings, textsAt, valuesAt } from '../../terraform/modules/settings.js';
import { asString } from '../../terraform/values/expect.js';
import { mappedOf } from '../../terraform/values/value.js';
import type { RenderedContent } from '../findings.js';
import type { MachineKind, Source } from './machines.js';

type Given = ReturnType<typeof valuesAt>[number];

/** The first source that is set. An attribute that is null or empty sends nothing, and nor does a switch. */
export function firstGiven({ sources }: MachineKind, settings: Settings): [Source, Given] | undefined {
  for (const source of sources) {
    const [value] = valuesAt(settings, source.path);
    const isNoText = source.mayBeData && value?.kind !== 'string' && !value?.assumption;
    if (value && !isNoText && (value.kind !== 'string' || value.text !== '')) return [source, value];
  }
  return undefined;
}

export function limitOf({ limit, cloud }: MachineKind, [source, value]: [Source, Given]): RenderedContent['limit'] {
  const isEncoded = source.limitIfEncoded && value.kind === 'string' && decodeBase64(value.text);
  const tightest = isEncoded ? source.limitIfEncoded : limit;
  return tightest && { ...tightest, cloud: cloud ?? 'nocloud' };
}

/** What reaches the guest once the provider and the cloud have undone one layer of base64. */
export function delivered([source, value]: [Source, Given], settings: Settings, run: Run): RenderedContent {
  return placing(value.at, () => {
    const given = asString(value);
    const origin = value.at;
    const isDeclaredBase64 = textsAt(settings, 'metadata.user-data-encoding')[0] === 'base64';
    const bytes = source.encoding === 'text' && !isDeclaredBase64 ? undefined : decodeBase64(given.text);
    if (bytes) {
      const text = uncompressed(bytes).toString();
      return { origin, bytes, text: run.encodedTexts.get(text) ?? MappedText.computed(text, origin) };
    }
    if (source.encoding !== 'base64' || value.assumption)
      return { origin, bytes: Buffer.from(given.text), text: mappedOf(given, origin) };
    const fix = given.text.startsWith('Content-Type:')
      ? 'Set base64_encode = true in the cloudinit_config.'
      : 'Wrap it in base64encode(), or read it with filebase64().';
    throw refusal('base64-required', `${source.path.join('.')} must be base64, and this value is not.`, origin, fix);
  });
}
