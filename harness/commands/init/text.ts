import { isAbsolute, relative } from 'node:path';
import { Document, isNode, isScalar, visit } from 'yaml';
import { packageFile } from '../../host/package-files.js';
import type { ScenarioSpec } from '../../scenario/schema.js';
import { displayPath } from '../../source/location.js';
import type { Placeholders } from './spec.js';

export const STARTER_CONFIG = `#cloud-config
package_update: true
packages:
  - nginx
write_files:
  - path: /var/www/html/index.html
    content: |
      <h1>Hello from cloud-init</h1>
`;

export const STARTER_SCENARIO = {
  user_data: 'cloud-init.yaml',
  checks: [
    { service: 'nginx', active: true, enabled: true },
    { http: '/', status: 200, body: { contains: 'Hello from cloud-init' } },
  ],
} satisfies ScenarioSpec;

const ADVICE = "# Add what the machine is for. All kinds and matchers are in bootcheck's docs/reference/checks.md.";
const EXAMPLES = ['- port: 80', '  listening: true', '- command: systemctl --failed --quiet', '  stdout: ""'];

/** The text of a scenario file that is to be saved in `folder`. */
export function scenarioText({ checks = [], ...keys }: ScenarioSpec, folder: string, guessed?: Placeholders): string {
  const document = new Document({ ...keys, checks: checks.length > 0 ? checks : undefined });
  const madeUp = [
    ...Object.keys(guessed?.vars ?? {}).map((name) => ['vars', name]),
    ...Object.keys(guessed?.values ?? {}).map((address) => ['terraform', 'values', address]),
  ];
  for (const path of madeUp) {
    const node = document.getIn(path, true);
    if (isNode(node)) Object.assign(node, { flow: true, comment: ' made up: put a real value here' });
  }
  visit(document, {
    Seq(_, list, path) {
      list.flow ||= path.length > 3 && list.items.every(isScalar);
    },
  });
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  const examples =
    checks.length > 0
      ? [`  ${ADVICE}`, ...EXAMPLES.map((line) => `  # ${line}`)]
      : [ADVICE, '# checks:', ...EXAMPLES.map((line) => `#   ${line}`)];
  return `# yaml-language-server: $schema=${schemaPath(folder)}\n${text}${examples.join('\n')}\n`;
}

/** Relative when bootcheck is installed in this project, so that it holds in every clone. */
function schemaPath(folder: string): string {
  const path = packageFile('schemas', 'scenario.json');
  return isAbsolute(displayPath(path)) ? path : relative(folder, path);
}
