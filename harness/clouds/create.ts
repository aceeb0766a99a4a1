import type { Environment } from '../host/settings.js';
import { UsageError } from '../source/errors.js';
import type { Location } from '../source/location.js';
import type { CloudName, Payload } from '../source/payload.js';
import type { Cloud } from './cloud.js';
import { nocloud } from './nocloud.js';
import type { CloudSpec } from './schema.js';

export interface CloudRequest {
  /** From `--cloud`, which beats the scenario, which beats the Terraform resource. */
  name?: CloudName;
  spec?: CloudSpec;
  payload: Payload;
  env: Environment;
  /** Where the scenario has this path below its `cloud` key. */
  locate: (path: readonly PropertyKey[]) => Location | undefined;
}

export function createCloud({ name, spec, payload }: CloudRequest): Cloud {
  const chosen = name ?? spec ?? payload.resource?.cloud ?? 'nocloud';
  if (chosen !== 'nocloud') throw new UsageError(`there is no stand-in for ${chosen}`);
  return nocloud(payload);
}
