// Gives each part an input of a usual size, and one ten times as large. That may cost at most ten times the time and
// the memory, and must get the same verdict.
//
//   node stress/scale.mjs [case ...]
import { execa } from 'execa';
import { bootcheck, measured, scratch } from '../scripts/measuring.mjs';

const FACTOR = 10;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const script = (...lines) => `#!/bin/bash\n${lines.join('\n')}\n`;
const machines = (count, word) =>
  times(count, (n) => `resource "aws_instance" "a${n}" {\n  user_data = "#!/bin/sh\\necho ${word} ${n}\\n"\n}\n`).join(
    '',
  );

/** Of a boot whose last command printed an error. */
function logsOf(lines) {
  const banner = (what) => `Cloud-init v. 25.1 ${what} at Mon, 05 Jan 2026 10:00:00 +0000. Up 9.00 seconds.`;
  const output = [
    banner("running 'modules:final'"),
    ...times(lines, (n) => `Unpacking package-${n} (1.${n}) ...`),
    "cp: cannot stat '/etc/missing': No such file or directory",
    banner('finished'),
  ];
  const records = times(lines, (n) => `2026-01-05 10:00:00,000 - util.py[DEBUG]: Reading from /etc/file-${n}\n`);
  return {
    'user-data.txt': script('cp /etc/missing /srv/', 'true'),
    'cloud-init-output.log': `${output.join('\n')}\n`,
    'cloud-init.log': records.join(''),
  };
}

/** For each: the usual size, the right exit code, and what makes the folder and the arguments for a size. */
const CASES = {
  processes: [
    2000,
    1,
    (size) => [
      scratch({ 'a.sh': script(`for i in $(seq ${size}); do /bin/true; done`, 'ls /missing', 'true') }),
      'run a.sh',
    ],
  ],
  'changed files': [
    250,
    0,
    (size) => [
      scratch({ 'a.sh': script('mkdir /etc/app', `for i in $(seq ${size}); do echo '{}' >/etc/app/$i.json; done`) }),
      'run a.sh',
    ],
  ],
  mocks: [
    10,
    0,
    (size) => {
      const urls = times(size, (n) => `https://host-${n}.example/file`);
      const mocks = { urls: Object.fromEntries(urls.map((url) => [url, { body: 'ok' }])) };
      const files = {
        'a.sh': script(...urls.map((url) => `curl -fsS ${url}`)),
        'scenario.yaml': JSON.stringify({ user_data: 'a.sh', mocks }),
      };
      return [scratch(files), 'run scenario.yaml'];
    },
  ],
  resources: [50, 0, (size) => [scratch({ 'main.tf': machines(size, 'machine') }), 'lint .']],
  'made-up values': [
    100,
    0,
    (size) => [scratch({ 'a.tftpl': script(...times(size, (n) => `echo "\${value_${n}}"`)) }), 'lint a.tftpl'],
  ],
  'changed resources': [
    50,
    0,
    async (size) => {
      const cwd = scratch({ 'main.tf': machines(size, 'before') });
      const git = (...args) =>
        execa('git', ['-c', 'user.name=stress', '-c', 'user.email=stress@example.com', ...args], { cwd });
      for (const args of [['init'], ['add', '.'], ['commit', '--message=before']]) await git(...args);
      await execa('sed', ['-i', 's/before/after/', 'main.tf'], { cwd });
      return [cwd, 'diff . --base HEAD'];
    },
  ],
  'lines of a log': [15_000, 1, (size) => [scratch(logsOf(size)), 'explain .']],
  'files of a tarball': [
    900,
    1,
    async (size) => {
      const others = times(size, (n) => [`run/cloud-init/file-${n}`, `${n}\n`.repeat(2000)]);
      const [logs, cwd] = [scratch({ ...logsOf(1000), ...Object.fromEntries(others) }), scratch()];
      await execa('tar', ['-czf', 'logs.tar.gz', '-C', logs, '.'], { cwd });
      return [cwd, 'explain logs.tar.gz'];
    },
  ],
};

async function measure(name, factor) {
  const [size, right, make] = CASES[name];
  const [cwd, command] = await make(size * factor);
  const { seconds, megabytes, result } = await measured(bootcheck(command.split(' '), { cwd }));
  if (result.exitCode !== right) throw new Error(`${size * factor} ${name}: ${result.stdout}\n${result.stderr}`);
  return { seconds, megabytes };
}

const asked = process.argv.slice(2);
console.log('| input | usual | ten times |\n| --- | --- | --- |');
for (const name of asked.length > 0 ? asked : Object.keys(CASES)) {
  const [usual, large] = [await measure(name, 1), await measure(name, FACTOR)];
  const isOver = large.seconds > FACTOR * usual.seconds || large.megabytes > FACTOR * usual.megabytes;
  const cell = ({ seconds, megabytes }) => `${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB`;
  console.log(`| ${CASES[name][0]} ${name} | ${cell(usual)} | ${cell(large)}${isOver ? ' (TOO MUCH)' : ''} |`);
  if (isOver) process.exitCode = 1;
}
