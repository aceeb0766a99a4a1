import { OWNERS } from '../../harness/audit/owners.js';
import { MACHINES } from '../../harness/render/folder/machines.js';
import { WRAPPERS } from '../../harness/shell/programs.js';
import { FUNCTIONS } from '../../harness/terraform/functions/index.js';
import { code, codes, page, table } from './markdown.js';

export function supportedPage(): string {
  const resources = [...MACHINES].map(([type, { cloud = 'nocloud', limit, sources }]) => [
    code(type),
    sources
      .filter(({ readBy }) => !readBy)
      .map(({ path, encoding, limitIfEncoded }) => {
        const less = limitIfEncoded ? `; ${limitIfEncoded.bytes.toLocaleString('en')} bytes if base64` : '';
        return `${code(path.join('.'))} (${encoding === 'either' ? 'text or base64' : encoding}${less})`;
      })
      .join(', '),
    limit?.bytes.toLocaleString('en'),
    cloud,
  ]);
  return page(
    'Resources, functions and programs',
    'the tables in harness/',
    '## Terraform resources',
    'The first attribute that is set counts, and one layer of base64 is undone. In any other resource, or a module ' +
      'that is not installed, an argument that is named like `user_data`, `custom_data` or `cloud_init` counts.',
    table(['resource', 'attributes', 'most bytes', 'boots as'], resources),
    '## Terraform functions',
    codes([...FUNCTIONS.keys(), 'can', 'try'].sort()),
    '## Programs whose files the audit checks',
    [...new Set(OWNERS.map(({ name }) => name))].join(', '),
    '## Wrappers',
    `Lint and the verdict see through these to the command that they run: ${codes(WRAPPERS.keys())}.`,
  );
}
