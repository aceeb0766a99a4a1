// A provider's schema is not at hand, so what it marks as sensitive is known by its address, or by its look.
import { splitName } from '../../source/masking/secret-names.js';
import type { Run } from '../evaluation/run.js';
import type { Value } from '../values/value.js';

const BY_NAME =
  /password|secret|private_key(?!\.)|token|(access|primary|secondary|shared|instrumentation)_(\w+_)?key|connection_string|kube_(admin_)?config|credential|\.sas$/;
/** Stores whose `value` or `data` is sensitive whatever it holds, be that only the id of an image. */
const BY_TYPE =
  /(^|\.)(ephemeral\.|(aws_(ssm_parameter(s_by_path)?|kms_\w+|api_gateway_api_key)|random_bytes|vault_\w+|sops_\w+|tfe_(outputs|variable)|local_sensitive_file|tailscale_tailnet_key|onepassword_item|azurerm_app_configuration_key)\.)/;
const PUBLIC = /\.(id|arn|name|length|version|type|path|public_\w+|\w+_(id|ids|arn|uri|name))$/;
/** Last words of what tells where or which a thing is. */
const IDENTIFIER =
  /^(ids?|arns?|ami|image|names?|address(es)?|ips?|cidr|fqdn|host(name)?|endpoint|domain|bucket|version|tag|etag|digest|sha|md|fingerprint|thumbprint|user(name)?|login|rendered)$/;
/** As in `eastus2`, `WestEurope`, `D2s` and `2026`. */
const WORD = /^(\d*([A-Z]?[a-z]+|[A-Z]+|([A-Z][a-z]{2,})+)\d{0,2}|\d+|\w{0,4})$/;
const ORIGIN = /^\w+:\/\/[^/@]*(\/|$)/;
/** A document, a host's name, or a cloud's name for a resource. */
const READABLE = /\s|^[\w.-]+\.[a-z]{2,}(:\d+)?$|^(arn:|\/subscriptions\/|[a-z]+-[\da-f]{8,17}$)/;
const SHORTEST_GENERATED = 8;

/** A value that was given for `address`, concealed if its provider would have done that. */
export function asProviderGives(address: string, value: Value, { secrets }: Run): Value {
  if (PUBLIC.test(address)) return value;
  if (BY_NAME.test(address)) return secrets.conceal(value, address);
  if (BY_TYPE.test(address)) return secrets.conceal(value, address, 'guessed');
  secrets.guess(address, value);
  return value;
}

/** Any attribute may be sensitive, so one that does not read as words is masked, unless its name says what it is. */
export function maskIfGenerated(address: string, value: Value, run: Run): void {
  if ('entries' in value) for (const [key, member] of value.entries) maskIfGenerated(`${address}.${key}`, member, run);
  if ('items' in value) for (const member of value.items) maskIfGenerated(address, member, run);
  const last = splitName(address).findLast((word) => !/^\d/.test(word)) ?? '';
  if (value.kind !== 'string' || PUBLIC.test(address) || IDENTIFIER.test(last)) return;
  const text = value.text.trim().replace(ORIGIN, '');
  if (text.length < SHORTEST_GENERATED || READABLE.test(text)) return;
  if (!text.split(/[-_./:@,=]/).every((word) => WORD.test(word))) run.secrets.doubtful.add(text);
}
