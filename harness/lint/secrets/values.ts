// Whether the value that stands at a name is a secret, or only points at one.
import type { MappedText } from '../../source/mapped-text.js';
import { HASH_SCHEME } from '../../source/masking/opaque.js';
import { isPlaceholder, isSecretName, mayHoldSecretName, splitName } from '../../source/masking/secret-names.js';
import { hasStandIn } from '../../userdata/jinja/jinja.js';
import { newSecret, type Secret } from './lead.js';

export interface Reading {
  /** Nothing expands it, so a `$` is a character like any other. */
  isLiteral?: boolean;
  /** Little says that this is a setting, so the value itself must look like a secret. */
  isDoubtful?: boolean;
}

const SHORTEST_PASSWORD = 4;
const SHORTEST_TOKEN = 6;
const HASH = new RegExp(`^(?:${HASH_SCHEME}).`);
const REFERENCES = [
  /^(~|\.{1,2}|@\.?|(?=\/[a-z]+(\/|$)))(\/[\w.@*-]+)+\/?$|^[a-z\d_.-]+(\/[a-z\d_.-]+)+$|^[A-Z]:\\/,
  /^@?[\w./-]*\.(pem|key|crt|pub|p12|pfx|jks|gpg|asc|txt|json|ya?ml|conf|cfg|env|sh|so|enc)$|^id_[a-z\d]+$/,
  /^[a-z][\w+.-]*:\/\/|^(arn|ssm|vault|secrets?|secretsmanager|keyvault|kms|env|file|fd|exec):/i,
  /^@Microsoft\.KeyVault\(|^ENC[[(]|^![A-Za-z]+ |^!vault$|^`.*`$|^\$[({]|^\{\s*".*\}$/s,
  // A variable's name, a pair of ports, a keyword of the files that set up logins, and a pattern for any password.
  /^[A-Z]+(_[A-Z]+)+$|^[A-Z]*(PASSWORD|SECRET|TOKEN)$|^[\d.]+(:\d+)+(\/\w+)?$/,
  /^(files|compat|systemd|text|plain|md5|sha\d+|scram-sha-256|yescrypt|bcrypt|str|include|same-origin)$/i,
  /^\^?\\?\(?(\.|\[.*\]|\\[sSwd])[*+]|^\\\d$/,
];
/** Names that hold a stored secret's name as often as its value. */
const NAMES_OR_HOLDS =
  /(?<!(client|jwt|app|api|auth|session|shared|cookie|webhook|consumer|token|signing) )secret$|cred(ential)?s?$|private key$/;
const STORED_NAME = /^[A-Za-z]+\d?([-_/.]([A-Za-z]+\d?|\d{1,4}))*$/;
/** Names that are too short or too common to settle it. */
const VAGUE_NAME = /^(pass|pwd?)$/;
const KEY_OF_ANY_KIND = /(^| )(key|auth)$/;
const PUBLIC_KEY = /\b(pub\w*|gpg|pgp|ssh|host|apt|repo|recv|kms|cache|object|site|peer|server|instrumentation)\b/;

/** Whether a value at this name is worth reading. */
export function mayNameSecret(name: string): boolean {
  return mayHoldSecretName(name) && (isSecretName(name) || KEY_OF_ANY_KIND.test(splitName(name).join(' ')));
}

/** The secret, if `text` is one when it stands at `name`. */
export function secretAt(name: string, text: MappedText, reading: Reading = {}): Secret[] {
  if (!mayNameSecret(name)) return [];
  const value = text.text.trim();
  const words = splitName(name).join(' ');
  // Only a part of a connection string is secret, and that part has a name of its own.
  if (/conn\w* ?str/.test(words) || !isTypedIn(value, reading)) return [];
  const isPassword = /pass|pw/.test(words);
  if (isPassword ? value.length < SHORTEST_PASSWORD : value.length < SHORTEST_TOKEN || /\s/.test(value)) return [];
  if (!isSecretName(name) || /(^| )(pat|sas)$/.test(words)) {
    if (PUBLIC_KEY.test(words) || !looksGenerated(value)) return [];
  }
  if (reading.isDoubtful && /\s/.test(value)) return [];
  if ((reading.isDoubtful || VAGUE_NAME.test(words)) && !looksChosen(value)) return [];
  if (NAMES_OR_HOLDS.test(words) && STORED_NAME.test(value.replace(/,\w+=.*/, ''))) return [];
  const kind = isPassword ? 'a password' : /key$/.test(words) ? 'a key' : 'a token';
  const location = text.locate(text.text.indexOf(value));
  return [newSecret(value, kind, location, HASH.test(value) || /\bhash(ed)?\b/.test(words))];
}

/** It is the thing itself: no marker, no variable, and no path or name by which to get it. */
export function isTypedIn(value: string, { isLiteral }: Reading = {}): boolean {
  if (hasStandIn(value) || isPlaceholder(value)) return false;
  if (HASH.test(value)) return true;
  // Even in single quotes, a name in capitals is left for `envsubst` or another shell.
  if (isLiteral ? /^\$+([A-Z]+|[A-Z][A-Z\d]*_[A-Z\d_]+|[a-z]+(_[a-z]+)+)$/.test(value) : hasVariable(value))
    return false;
  return looksGenerated(value) || !REFERENCES.some((reference) => reference.test(value));
}

function hasVariable(value: string): boolean {
  // `$Tr0ub4dor` mixes cases and digits as no variable's name does.
  const startsWithOne = /^\$+([a-z\d_]+|[A-Z\d_]+|[A-Za-z_]+)(?![A-Za-z\d])/.test(value);
  return startsWithOne || /\$[({]|\$[A-Z_]{3}[A-Z\d_]*(?![A-Za-z\d])/.test(value);
}

/** It is more than a word, a number or a version. */
function looksChosen(value: string): boolean {
  if (value.length < SHORTEST_TOKEN || /^v?[\d.:/-]+[a-z]{0,2}[.,]?$/.test(value)) return false;
  return /[A-Za-z]/.test(value) && /\d|[!@#$%^&+]\w/.test(value);
}

/** Random base64 or hex. The lengths of an OpenPGP key's id and fingerprint, and a public SSH key, are left out. */
function looksGenerated(value: string): boolean {
  if (!/^[\w+/=%:-]{20,}$/.test(value) || /^(0x)?[\dA-F]{40}$|^AAAA|^\w+:\/\/|^(arn|sha\d+):/i.test(value))
    return false;
  const isMixed = (run: string): boolean => run.length >= 16 && /\d/.test(run) && /[A-Za-z]/.test(run);
  return (
    !/^\/[a-z]+\//.test(value) && value.split(/[-_:]/).some((run) => isMixed(run) && !/\/[a-z]{4,}(\/|$)/.test(run))
  );
}
