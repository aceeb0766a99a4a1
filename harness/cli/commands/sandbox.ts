import { Command, Option } from 'commander';
import { hostSettings } from '../../host/settings.js';
import { jsonDocument } from '../../report/json.js';
import { type SandboxStatus, sandboxDown, sandboxStatus, sandboxUp, type UpOptions } from '../../sandbox/index.js';
import { BACKENDS } from '../../sandbox/layout.js';
import { RELEASES } from '../../sandbox/releases.js';
import type { CliContext } from '../context.js';

export function sandboxCommand(context: CliContext): Command {
  const { env, signal, progress: onProgress } = context;
  const dir = hostSettings(env).sandboxDir;
  const sandbox = new Command('sandbox').description('a private LXD or Incus, for a host with no backend');

  sandbox
    .command('up')
    .description('install, start and build whatever is missing (needs root, through sudo if need be)')
    .addOption(
      new Option(
        '--backend <name>',
        "the daemon of a new sandbox (default: lxd, or incus on Ubuntu and beside LXD's snap)",
      ).choices(Object.keys(BACKENDS)),
    )
    .option('--image <file>', "import a cloud image's .squashfs or -root.tar.xz as the default image")
    .option('--release <name>', `also build one of ${RELEASES.map(({ name }) => name).join(', ')}`)
    .option('--vm', "also build QEMU and a VM's image now, and not in the first run with --driver qemu")
    .action(async (flags: Pick<UpOptions, 'backend' | 'image' | 'release' | 'vm'>) => {
      const status = await sandboxUp(dir, { ...flags, env, signal, onProgress });
      await (await import('../../plan/schema-source.js')).rememberSandboxSchemas(status, { env });
      context.print(describe(dir, status));
    });

  sandbox
    .command('status')
    .description('whether it is running, its images, and how a plain lxc or incus reaches it')
    .option(
      '--json',
      'print dir, backend, installed, running, image, os, images (alias, os, schemaFile), env (for lxc or incus) and enter (a prefix for commands in its network)',
    )
    .action(async ({ json }: { json?: boolean }) => {
      const status = await sandboxStatus(dir, signal);
      context.print(json ? jsonDocument({ version: 1, dir, ...status }) : describe(dir, status));
    });

  sandbox
    .command('down')
    .description('end the daemon and its guests, and keep the images for the next `up`')
    .option('--purge', 'also remove its folder, with the images and guests')
    .action(async ({ purge }: { purge?: boolean }) => {
      await sandboxDown(dir, { purge, signal, onProgress });
      context.print(describe(dir, await sandboxStatus(dir, signal)));
    });

  return sandbox;
}

function describe(dir: string, { installed, running, backend, images, env }: SandboxStatus): string {
  if (!installed && images.length === 0) return `There is no sandbox in ${dir}; \`bootcheck sandbox up\` makes one.`;
  const { title, client } = BACKENDS[backend];
  const stopped = installed ? 'has stopped; the next run restarts it' : 'is down; `bootcheck sandbox up` starts it';
  const names = images.map(({ alias }, index) => (index === 0 ? `${alias} (default)` : alias));
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    `The sandbox ${running ? 'is running.' : `${stopped}.`}`,
    `  backend  ${title} in ${dir}`,
    `  images   ${names.join(', ')}`,
    ...(running ? [`  by hand  export ${variables.join(' ')}; ${client} list`] : []),
  ].join('\n');
}
