import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licence notices of the libraries that these source files belong to. */
export function licenceNotices(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].map((folder) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
      .map((file) => readFileSync(join(folder, file), 'utf8').trim());
    const credit = `Its package has no licence file. Author: ${author?.name ?? author ?? 'not named'}.`;
    return `${name} ${version} (${license})\n\n${texts.join('\n\n') || credit}\n`;
  });
  return ['The files in this folder contain these libraries.\n', ...notices.sort()].join(`\n${'-'.repeat(80)}\n\n`);
}
