// Shell code that is valid and does something else than it seems to.
import { posix } from 'node:path';
import type { Finding } from '../../source/finding.js';
import { itemsAt, type ListNode } from '../../userdata/config-node.js';
import { wordSet } from '../base-image.js';
import { error, errorIf, type LintContext, quote, report, warning } from '../rule.js';
import { callsOf, locateIn, mayName, type Shell } from '../shell/program.js';

const OPERATOR = /^(\d?>>?|<|\|\|?|&&?|&>>?|;|\d?>&\d|\d?>>?\s*\/\S+)$/;
/** Programs that take an operator as an argument, or hand their arguments to a shell. */
const TAKES_OPERATORS = /^(find|test|\[|expr|eval|ssh|watch|tr|cut|awk|grep|sed|tmux|sort|xargs|dpkg|IFS.*|printf)$/;
const ENVIRONMENT = wordSet(`PATH PWD OLDPWD IFS PPID LANG HOME USER LOGNAME SHELL TERM INSTANCE_ID INVOCATION_ID OPTARG
  OPTIND RANDOM HOSTNAME UID EUID SECONDS LINENO REPLY OSTYPE HOSTTYPE MACHTYPE FUNCNAME PIPESTATUS SHLVL SUDO_USER _`);

export function* listFormMistakes({ userData }: LintContext): Iterable<Finding> {
  for (const key of ['bootcmd', 'runcmd']) {
    for (const entry of itemsAt(userData.config.root, key)) if (entry.kind === 'list') yield* checkList(entry);
  }
}

function* checkList({ items, location }: ListNode): Iterable<Finding> {
  const words = items.map((item) => (item.kind === 'scalar' && !item.jinja ? String(item.value) : ''));
  const names = words.map((word) => word.slice(word.lastIndexOf('/') + 1));
  const fix = 'Write the command as one string instead of a list.';
  if (/^[\w./-]+\s+\S/.test(words[0] ?? '') && !/^\/\S* [^-/]*\//.test(words[0] ?? '')) {
    yield error(
      'list-form-command',
      location,
      'The first item of a list is the name of the program, spaces and all, so it is not found.',
      `${fix} Or make each word an item.`,
    );
    return;
  }
  if (
    names.some((name) => TAKES_OPERATORS.test(name)) &&
    !words.some(
      (word, index) =>
        /^>>?$/.test(word) &&
        words[index + 1]?.startsWith('/') &&
        !names.some((name) => /^(ssh|eval|watch|grep|tr)$/.test(name)),
    )
  )
    return;
  const operator = words.findIndex(
    (word, index) =>
      OPERATOR.test(word) && !(word.length === 1 && /^(-[dFst]|--(delimiter|separator))$/.test(words[index - 1] ?? '')),
  );
  if (operator > 0) {
    yield error(
      'list-form-command',
      items[operator]?.location,
      `Every item of a list is quoted, so ${quote(words[operator] ?? '')} is passed as an argument and the shell never acts on it.`,
      fix,
    );
    return;
  }
  const takesPaths = /^(cp|mv|rm|chown|chmod|mkdir|touch|ln|ls|cat|cd)$/.test(names[0] ?? '');
  const unexpanded = words.findIndex((word) =>
    takesPaths
      ? /\*|^~\/|\$[({A-Za-z]/.test(word)
      : /^(echo|hostnamectl|usermod|curl|wget)$/.test(names[0] ?? '') && /\$(\(|\{?[A-Z])/.test(word),
  );
  if (unexpanded > 0)
    yield warning(
      'list-form-command',
      items[unexpanded]?.location,
      'Every item of a list is quoted, so the shell does not expand the `$`, `*` or `~` in this one.',
      fix,
    );
}

export function* sudoRedirects({ shells, calls }: LintContext): Iterable<Finding> {
  const chowns = calls.filter(({ name }) => name === 'chown');
  for (const call of shells.filter(({ runs }) => runs).flatMap(callsOf)) {
    const [redirect] = call.node.redirects.filter(({ operator }) => operator === '>' || operator === '>>');
    const target = redirect?.type === 'Redirect' ? redirect.target?.value : undefined;
    if (!/(^|\/)sudo$/.test(call.node.name?.value ?? '') || !target || /^\/dev\//.test(target)) continue;
    const outer = call.shell.caller?.user;
    const user = call.user === outer ? undefined : call.user;
    const fix = `Pipe into \`sudo ${user ? `-u ${user} ` : ''}tee\` instead.`;
    const writesText = /^(echo|printf|cat)$/.test(call.name);
    const handedOver = chowns.some((chown) => mayName(chown, target) || mayName(chown, posix.dirname(target)));
    if (outer && !handedOver && /^\/(etc|usr|root|opt)\//.test(target)) {
      yield error(
        'sudo-redirect',
        call.location,
        `sudo does not cover the redirection: ${quote(outer)} opens the file, and is refused.`,
        fix,
      );
    } else if (user && !handedOver && (writesText || target.startsWith(`/home/${user}/`))) {
      yield report(
        errorIf(writesText && redirect?.operator === '>' && target.startsWith(`/home/${user}/`)),
        'sudo-redirect',
        call.location,
        `sudo does not cover the redirection: root opens the file, so a new one belongs to root and not to ${quote(user)}.`,
        fix,
      );
    } else if (writesText && !outer && !user) {
      yield warning(
        'sudo-redirect',
        call.location,
        'sudo does not cover the redirection. This works only because cloud-init is root already.',
        'Drop `sudo`.',
      );
    }
  }
}

export function* unsetVariables({ shells, userData }: LintContext): Iterable<Finding> {
  const templateNames = new Set([...userData.payload.templateVariables.values()].flat());
  for (const shell of shells) {
    const seen = new Set<unknown>();
    for (const { node, ancestors } of shell.nodes) {
      const name =
        node.type === 'SimpleExpansion'
          ? node.text.slice(1)
          : node.type === 'ParameterExpansion' && node.text === `\${${node.parameter}}`
            ? node.parameter
            : '';
      const document = ancestors.findLast(({ type }) => type === 'HereDoc');
      if (
        !isUnset(
          name,
          shell,
          ancestors.some(({ type }) => type === 'Function'),
        ) ||
        (templateNames.has(name) && shell.code.spanAt(node.pos)?.template && node.type === 'SimpleExpansion')
      )
        continue;
      const known = shell.runs && !shell.sources;
      if (!known && (!document || !/^[a-z]/.test(name))) continue;
      const at = locateIn(shell, node.pos);
      if (document?.type === 'HereDoc' && !seen.has(document)) {
        seen.add(document);
        const end = document.delimiter?.value ?? 'EOF';
        yield report(
          errorIf(known),
          'heredoc-expands',
          at,
          `The here-document's delimiter is not quoted, so the shell replaces ${quote(`$${name}`)}, which this script never sets, with nothing.`,
          `Write ${quote(`<<'${end}'`)}, or ${quote(`\\$${name}`)} if other variables in it are meant to expand.`,
        );
      } else if (
        !document &&
        !seen.has(name) &&
        !/^\d/.test(name) &&
        !ancestors.some(
          (outer) =>
            outer.type === 'TestCommand' || (outer.type === 'Command' && /^(\[|test)$/.test(outer.name?.value ?? '')),
        )
      ) {
        seen.add(name);
        yield warning(
          'unset-variable',
          at,
          `Nothing sets ${quote(`$${name}`)}, so the shell replaces it with nothing.`,
          'Set it first, or use single quotes if the `$` is meant for another program.',
        );
      }
    }
  }
}

function isUnset(name: string, shell: Shell, inFunction: boolean): boolean {
  if (/^[1-9]$/.test(name)) return !inFunction && !shell.caller && shell.runs && !/\bset\s+--/.test(shell.code.text);
  return (
    /^[A-Za-z_]\w*$/.test(name) &&
    !shell.assigned.has(name) &&
    !ENVIRONMENT.has(name) &&
    !/^BASH|^SUDO_|_proxy$/i.test(name)
  );
}

export function* missingHome({ calls }: LintContext): Iterable<Finding> {
  for (const { name, args, shell, wrappers, user, location } of calls) {
    if (
      user ||
      wrappers.includes('sudo') ||
      shell.sources ||
      shell.assigned.has('HOME') ||
      /^(su|runuser)$/.test(shell.caller?.name ?? '')
    )
      continue;
    if (name === 'git' && args.includes('config') && args.includes('--global')) {
      yield warning(
        'home-unset',
        location,
        'cloud-init runs commands without HOME, so `git config --global` fails.',
        'Put `HOME=/root` before the command, or use `--system`.',
      );
    }
  }
}

export function* aptQuestions({ calls, userData }: LintContext): Iterable<Finding> {
  const texts = [userData.payload.text, ...userData.files.flatMap(({ content }) => content ?? [])];
  if (texts.some(({ text }) => /APT::Get::Assume-Yes|Assume-Yes\s+"?true/i.test(text))) return;
  for (const { name, args, ancestors, node, location } of calls) {
    const verb = args.find((arg) =>
      /^(install|reinstall|remove|purge|autoremove|build-dep|(dist-|full-)?upgrade)$/.test(arg),
    );
    if (!/^(apt|apt-get|aptitude)$/.test(name) || !verb) continue;
    const agreed = args.some((arg) =>
      /^(-[a-zA-Z]*(y|qq|s)[a-zA-Z]*|[–—]-?y(es)?|--yes|--assume-yes|--simulate|--dry-run|--print-uris|-q=?2|--quiet=2)$|^\$[{@*]?(?!.*(pkg|package))|^[\ue000-\ue07f]/i.test(
        arg,
      ),
    );
    const fed =
      ancestors.some((outer) => outer.type === 'Pipeline' && outer.pos < node.pos) ||
      node.redirects.some(({ operator }) => operator.startsWith('<<'));
    if (!agreed && !fed)
      yield warning(
        'apt-without-yes',
        location,
        `Nobody can answer when \`${name} ${verb}\` asks whether to go on, so it aborts as soon as it has a question.`,
        'Add `-y`.',
      );
  }
}
