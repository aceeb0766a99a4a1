// The secrets and parameters that a scenario gives.
import { UsageError } from '../../source/errors.js';
import { SHORTEST_SECRET } from '../../source/masking/forms.js';
import type { NamedSecret } from '../../source/masking/secret.js';
import { isPlaceholder, isSecretName } from '../../source/masking/secret-names.js';
import type { Stored } from '../../source/resource.js';
import type { AzureSpec, Ec2Spec } from '../schema.js';
import type { Given, StoreContext } from './store.js';

export function scenarioValues(spec: AzureSpec | Ec2Spec, { env, locate }: Omit<StoreContext, 'folderOf'>): Given {
  const given: Given = { items: [] };
  const add = (item: Stored, source: string | { env: string }, ...path: string[]): void => {
    const text = (typeof source === 'string' ? source : env[source.env]) ?? '';
    if (typeof source === 'string' || text.trim().length >= SHORTEST_SECRET) {
      given.items.push({ ...item, text });
      return;
    }
    const state = text ? `has fewer than ${SHORTEST_SECRET} characters, too few to mask` : 'is not set';
    given.problem ??= new UsageError(`the ${item.kind} ${item.name} comes from ${source.env}, which ${state}`, {
      fix: `export ${source.env}=VALUE`,
      location: locate([...path, 'env']),
    });
  };
  for (const [name, source] of Object.entries(spec.secrets ?? {}))
    add({ kind: 'secret', name, isSecret: true }, source, 'secrets', name);
  for (const [name, source] of Object.entries((spec.name === 'ec2' && spec.parameters) || {})) {
    const item = { kind: 'parameter', name, isSecret: typeof source !== 'string' || isSecretName(name) } as const;
    if (typeof source === 'string' || 'env' in source) add(item, source, 'parameters', name);
    else add({ ...item, type: 'SecureString' }, source.secure, 'parameters', name, 'secure');
  }
  return given;
}

/** A store often holds JSON, of which a script takes one field. A user's name or a host beside it may be shown. */
export function withFields(secret: NamedSecret): NamedSecret[] {
  const fields: NamedSecret[] = [];
  try {
    JSON.parse(secret.value, (key, value) => {
      if (typeof value === 'string' && isSecretName(key) && !isPlaceholder(value))
        fields.push({ ...secret, name: `\`${key}\` of ${secret.name}`, value });
      return value;
    });
  } catch {
    return [secret];
  }
  return [secret, ...fields];
}
