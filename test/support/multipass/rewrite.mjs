// What `--cloud-init` does to its input: yaml-cpp reads it without types, the daemon extends three lists, and
// yaml-cpp writes it again with quotes only where its own syntax needs them.
import { isAlias, isMap, isScalar, isSeq, parseAllDocuments } from 'yaml';

function load(text) {
  if (text.includes('\0')) throw new Error('yaml-cpp: error at line 1, column 1: unknown escape character: ');
  const [document] = parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
  const [error] = document?.errors ?? [];
  if (!error) return document;
  const [{ line, col }] = error.linePos;
  throw new Error(`yaml-cpp: error at line ${line}, column ${col}: ${error.code.toLowerCase().replaceAll('_', ' ')}`);
}

/** The client's part: it only refuses what does not parse. */
export function check(text) {
  load(text);
}

export function rewrite(text, key) {
  const document = load(text);
  const root = document?.contents;
  if (!root || isNull(root)) return '#cloud-config\n{}\n';
  if (isScalar(root))
    throw new Error('yaml-cpp: error at line 1, column 1: operator[] call on a scalar (key: "users")');
  for (const [list, addition] of Object.entries({
    users: 'default',
    ssh_authorized_keys: key,
    packages: 'pollinate',
  })) {
    if (isSeq(root.get(list))) root.get(list).add(document.createNode(addition));
  }
  return `#cloud-config\n${emit(root, '', false)}\n`;
}

function isNull(node) {
  return !node || (isScalar(node) && node.type === 'PLAIN' && /^(|~|null|Null|NULL)$/.test(node.value));
}

function emit(node, indent, inFlow) {
  if (isNull(node)) return '~';
  if (isAlias(node)) return `*${node.source}`;
  const prefix = (node.tag ? `!<${node.tag}> ` : '') + (node.anchor ? `&${node.anchor} ` : '');
  if (isScalar(node)) return prefix + emitScalar(node.value, inFlow);
  if (inFlow || !isBlock(node)) {
    const flow = (child) => emit(child, '', true);
    const items = node.items.map((item) => (isMap(node) ? `${flow(item.key)}: ${flow(item.value)}` : flow(item)));
    return prefix + (isMap(node) ? `{${items.join(', ')}}` : `[${items.join(', ')}]`);
  }
  const inner = `${indent}  `;
  const lines = node.items.map((item) => {
    if (isSeq(node)) return `- ${emit(item, inner, false)}`;
    return `${emit(item.key, inner, false)}:${isBlock(item.value) ? `\n${inner}` : ' '}${emit(item.value, inner, false)}`;
  });
  return (prefix && `${prefix}\n${indent}`) + lines.join(`\n${indent}`);
}

function isBlock(node) {
  return (isMap(node) || isSeq(node)) && !node.flow && node.items.length > 0;
}

function emitScalar(text, inFlow) {
  const needsQuotes =
    /^(|~|null|Null|NULL)$|^[\s,[\]{}#&*!|>'"%@`]|^[-?](\s|$)|\s$|\s#|[:\p{Cc}]/u.test(text) ||
    (inFlow && /[,?[\]{}]/.test(text));
  return needsQuotes ? JSON.stringify(text) : text;
}

export function vendorData(key) {
  const agent = ['version/1.16.3', 'driver/qemu-10.0.13', 'host/debian-13', 'alias/file']
    .map((part) => `multipass/${part} # written by Multipass\n`)
    .join('');
  return `#cloud-config
growpart:
  mode: auto
  devices: [/]
  ignore_growroot_disabled: false
users:
  - default
manage_etc_hosts: true
ssh_authorized_keys:
  - ${key}
timezone: Etc/UTC
system_info:
  default_user:
    name: ubuntu
packages:
  - pollinate
write_files:
  - path: /etc/pollinate/add-user-agent
    content: ${JSON.stringify(agent)}
`;
}
