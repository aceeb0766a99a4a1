import type { UserData } from '../../userdata/model.js';
import type { ScriptRun } from '../history/runs.js';
import type { Step } from '../trace/outline.js';
import type { Execution } from '../trace/replay.js';
import { outlineOf, scriptsRun } from '../trace/scripts.js';
import { commandsIn, shutdownBy } from '../trace/syntax.js';

/** The command in this run that rebooted the guest or powered it off, if it did so by name. */
export function findTrigger({ executions }: ScriptRun): Execution | undefined {
  return executions.find(({ step: { statement }, reachedLast }) => {
    const { command } = statement;
    const decisive = command.type === 'AndOr' && reachedLast ? command.commands.at(-1) : command;
    return decisive !== undefined && shutdownBy(decisive) !== undefined;
  });
}

/** Whether a script leaves a job behind that shuts the guest down later, as `(sleep 5; reboot) &` does. */
export function shutsDownInBackground(userData: UserData): boolean {
  const doesIt = ({ statement, bodies }: Step): boolean => {
    const commands = commandsIn(statement);
    const names = commands.some(
      (command) => shutdownBy(command) || command.args.some(({ text }) => /\b(reboot|poweroff|shutdown)\b/.test(text)),
    );
    return names && (Boolean(statement.background) || bodies.flat().some(doesIt));
  };
  return scriptsRun(userData).some((script) => outlineOf(script).steps.some(doesIt));
}
