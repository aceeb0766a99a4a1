// Commands that stop the boot, or wait for it.
import { posix } from 'node:path';
import type { Finding } from '../../source/finding.js';
import { formatLocation } from '../../source/location.js';
import type { MappedText } from '../../source/mapped-text.js';
import { error, errorIf, type LintContext, quote, report, warning } from '../rule.js';
import type { Call } from '../shell/program.js';

const UNIT_FILE = /\/systemd\/system\/([^/]+?)(?:\.d\/[^/]+\.conf)?$/;
const AFTER_CLOUD_INIT = /^[ \t]*After=.*\b(cloud-final\.service|cloud-init\.target)/m;
const WAITS_AT_START = /^[ \t]*ExecStartPre=.*cloud-init status.* (--wait|-w)/m;

export function* waitsForItself({ calls }: LintContext): Iterable<Finding> {
  for (const { name, args, ancestors, background, wrappers, location, node } of calls) {
    if (background) continue;
    const waits = name === 'cloud-init' && args.includes('status') && args.some((arg) => /^(--wait|-l?wl?)$/.test(arg));
    const loop = ancestors.findLast((outer) => outer.type === 'While' && node.end <= outer.clause.end);
    const polls =
      loop &&
      ((name === 'cloud-init' && args[0] === 'status') ||
        args.some((arg) => /\/boot-finished$|\/cloud(-init|\/data)\/result\.json$/.test(arg)));
    if (!waits && !polls) continue;
    const bounded = wrappers.includes('timeout');
    yield report(
      errorIf(!bounded),
      'waits-for-cloud-init',
      location,
      `This waits for cloud-init to finish while cloud-init waits for this, so ${bounded ? 'it can only time out' : 'the boot never ends'}.`,
      'Remove it: whatever cloud-init does before this command is done already.',
    );
  }
}

/** The units that write_files or a here-document writes, by name. */
export function writtenUnits({ userData, calls }: LintContext): { name: string; text: MappedText }[] {
  const written = userData.files.map(({ path, content }) => ({ path, text: content }));
  for (const { node, args, shell } of calls) {
    const document = node.redirects.find((redirect) => redirect.type === 'HereDoc');
    const targets = node.redirects.flatMap((redirect) =>
      redirect.type === 'Redirect' ? (redirect.target?.value ?? []) : [],
    );
    if (document)
      written.push({
        path: [...targets, ...args].find((path) => UNIT_FILE.test(path)),
        text: shell.code.slice(document.body.pos, document.body.end),
      });
  }
  return written.flatMap(({ path, text }) => {
    const name = UNIT_FILE.exec(path ?? '')?.[1];
    return name && text ? { name, text } : [];
  });
}

function unitsStartedBy({ name, args, background }: Call): string[] {
  if (background || args.includes('--no-block') || args.includes('--user')) return [];
  const [first = '', ...rest] = args.filter((arg) => !arg.startsWith('-'));
  const starts = /^(start|restart|reload-or-restart)$/;
  const units =
    name === 'service' && starts.test(rest[0] ?? '')
      ? [first]
      : name === 'systemctl' && (starts.test(first) || (first === 'enable' && args.includes('--now')))
        ? rest
        : [];
  return units.map((unit) =>
    posix.basename(/\.(service|target|socket|timer|mount|path)$/.test(unit) ? unit : `${unit}.service`),
  );
}

export function* unitDeadlocks(context: LintContext): Iterable<Finding> {
  const units = writtenUnits(context);
  const fix = 'Add `--no-block` to systemctl.';
  const blocked = new Set<string>();
  for (const call of context.calls) {
    for (const unit of unitsStartedBy(call)) {
      const texts = units.filter(({ name }) => name === unit).map(({ text }) => text);
      const waiting = texts.find(({ text }) => AFTER_CLOUD_INIT.test(text) || WAITS_AT_START.test(text));
      if (waiting || /^(cloud-final\.service|cloud-init\.target)$/.test(unit)) {
        blocked.add(unit);
        const cause = waiting?.locate(
          Math.max(waiting.text.search(AFTER_CLOUD_INIT), waiting.text.search(WAITS_AT_START)),
        );
        yield error(
          'unit-deadlock',
          call.location,
          `${quote(unit)} starts only once cloud-init has finished${cause ? ` (${formatLocation(cause)})` : ''}, and cloud-init waits here for it to start, so the boot never ends.`,
          `${fix} Or drop that ordering.`,
        );
      } else if (
        call.early &&
        !call.conditional &&
        !/^systemd-|\.(mount|socket)$/.test(unit) &&
        !texts.some(({ text }) => /DefaultDependencies=(no|false)/.test(text))
      ) {
        yield warning(
          'unit-deadlock',
          call.location,
          `This runs before sysinit.target, which an ordinary unit such as ${quote(unit)} waits for, so the boot can hang here.`,
          `${fix} Or move the command to runcmd.`,
        );
      }
    }
  }
  for (const { name, text } of units) {
    const after = text.text.search(AFTER_CLOUD_INIT);
    if (
      after < 0 ||
      blocked.has(name) ||
      !/^[ \t]*WantedBy=.*multi-user\.target/m.test(text.text) ||
      /^[ \t]*(After=.*multi-user\.target|DefaultDependencies=(no|false))/m.test(text.text)
    )
      continue;
    yield warning(
      'unit-deadlock',
      text.locate(after),
      "cloud-init's final stage comes after multi-user.target, which wants this unit: on the next boot systemd finds a cycle and drops one of the jobs.",
      'Use `WantedBy=cloud-init.target`.',
    );
  }
}

function stopsMachine({ name, args }: Call): boolean {
  if (name === 'shutdown')
    return args.some((arg) => /^(now|\+?0)$/.test(arg)) && !args.includes('-c') && !args.includes('-k');
  if (name === 'systemctl')
    return (
      /^(reboot|poweroff|halt|kexec)$/.test(args.find((arg) => !arg.startsWith('-')) ?? '') &&
      !args.some((arg) => arg.startsWith('--when'))
    );
  return /^(reboot|poweroff|halt)$/.test(name) || (/^(tel)?init$/.test(name) && /^[06]$/.test(args[0] ?? ''));
}

export function* earlyEnds({ calls }: LintContext): Iterable<Finding> {
  const last = calls.findLastIndex((call) => !/^(exit|sleep|true|:|return)$/.test(call.name) && !stopsMachine(call));
  const lastWork = calls.findLastIndex(
    (call, index) => index <= last && (call.name !== 'echo' || call.node.redirects.length > 0),
  );
  for (const [index, call] of calls.entries()) {
    const { early, conditional, background, location, wrappers, shell, ancestors } = call;
    if (call.name === 'exit' && ancestors.length === 2 && !shell.caller) {
      const lost = shell.script.entries.find(({ start }) => start > call.node.pos);
      if (lost)
        yield error(
          'exit-before-end',
          location,
          `All ${shell.script.kind} entries are one script, so \`exit\` also skips those from ${formatLocation(lost.location)} on.`,
          'Remove it, or put this entry in parentheses.',
        );
    }
    if (!stopsMachine(call) || background || ancestors.some(({ type }) => type === 'Function')) continue;
    const fix = 'Use `power_state: {mode: reboot}`, which waits until cloud-init has finished.';
    if (early) {
      if (!conditional && !wrappers.includes('cloud-init-per'))
        yield error(
          'reboot-before-end',
          location,
          'This runs early on every boot, so the machine never comes up.',
          fix,
        );
    } else if (index < last && shell.script.kind !== 'per-boot') {
      yield report(
        errorIf(!conditional && index < lastWork),
        'reboot-before-end',
        location,
        'This stops the machine while cloud-init is running. The commands after it are cut off, and the next boot skips them and reports "done".',
        fix,
      );
    }
  }
}
