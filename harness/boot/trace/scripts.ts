import type { UserData } from '../../userdata/model.js';
import type { Script } from '../../userdata/scripts.js';
import { type Outline, outlineScript } from './outline.js';

/** What stands for a jinja expression in `Script.code`. */
export const EXPRESSION = /([\ue000-\ue07f]+)/;

const SHELLS = new Set(['sh', 'dash', 'bash']);
const RUN_BY_CLOUD_INIT = /^\/var\/lib\/cloud\/scripts\/per-(boot|instance|once)\/[^/]+$/;

const outlines = new WeakMap<Script, Outline>();

/** The scripts that cloud-init runs itself, in order. Of those with one name, only the last is saved. */
export function scriptsRun({ scripts }: UserData): Script[] {
  const run = scripts.filter(({ kind, name }) => kind !== 'file' || RUN_BY_CLOUD_INIT.test(name));
  return [...new Map(run.map((script) => [script.name, script])).values()];
}

export function isShell({ interpreter }: Script): boolean {
  return SHELLS.has(interpreter ?? '');
}

/** The outline of the host's copy. One in another language has no steps. */
export function outlineOf(script: Script): Outline {
  const outline = outlines.get(script) ?? outlineScript(isShell(script) ? script.code : '');
  outlines.set(script, outline);
  return outline;
}
