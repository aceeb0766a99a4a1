// cloud-init's status, as it stores it and as it prints it.
import * as z from 'zod';

const STAGES = ['init-local', 'init', 'modules-config', 'modules-final'] as const;
const MAX_LEVELS = 50;
/** What `status --long` prints, up to the next prompt or log. An item of its lists begins with a dash. */
const LONG_FORM =
  /^status: ([a-z ]{1,20})\n(?:(?:extended_status|boot_status_code|last_update|time): .*\n){0,4}detail:[ \n](.*(?:\n(?:\(['"]|[ \t]{1,16}\S|(?:recoverable_)?errors:|[A-Z]+:$|(?:Command|Exit code|Reason|Stdout|Stderr):).*){0,2000})/m;

const problems = {
  errors: z.array(z.string()).catch([]),
  recoverable_errors: z.record(z.string(), z.array(z.string())).catch({}),
};
const stage = z.object({ ...problems, finished: z.number().nullish() }).optional();
/** cloud-init's own file, and what `cloud-init status --format json` prints. */
const storedStatus = z.object({
  v1: z.object({
    datasource: z.string().nullish(),
    'init-local': stage,
    init: stage,
    'modules-config': stage,
    'modules-final': stage.unwrap(),
  }),
});
const printedStatus = z.looseObject({ status: z.string(), errors: z.array(z.string()) });

/** In the form that `cloud-init status --format json` prints. */
interface PrintedStatus {
  status: string;
  [key: string]: unknown;
}

/** The status in a text, and what else that holds. */
export function takeStatus(text: string): { status?: PrintedStatus; rest: string } {
  const stored = parsed(storedStatus, text)?.v1;
  const json = stored ? ofStored(stored) : parsed(printedStatus, text);
  if (json) return { status: json, rest: '' };
  const [whole, state = '', lists = ''] = LONG_FORM.exec(text) ?? [];
  return whole ? { status: ofLongForm(state, lists), rest: text.replace(whole, '') } : { rest: text };
}

function ofStored(stored: z.output<typeof storedStatus>['v1']): PrintedStatus {
  const stages = STAGES.flatMap((name) => stored[name] ?? []);
  const levels = stages.flatMap(({ recoverable_errors }) => Object.entries(recoverable_errors));
  // What the first stage raised is copied under every other.
  const atLevel = (level: string): string[] => [
    ...new Set(levels.flatMap(([each, said]) => (each === level ? said : []))),
  ];
  return {
    status: stored['modules-final'].finished ? 'done' : 'running',
    datasource: datasourceOf(stored.datasource ?? ''),
    errors: [...new Set(stages.flatMap(({ errors }) => errors))],
    recoverable_errors: Object.fromEntries(levels.slice(0, MAX_LEVELS).map(([level]) => [level, atLevel(level)])),
    'init-local': stored['init-local'],
  };
}

function ofLongForm(status: string, text: string): PrintedStatus {
  const [detail = '', ...lists] = text.split(/^(?=(?:recoverable_)?errors:|[A-Z]+:$)/m);
  const { errors, ...levels } = Object.fromEntries(
    lists.slice(0, MAX_LEVELS).map((list) => {
      const [heading = '', ...items] = list.trimEnd().split(/\n[ \t]+- /);
      return [heading.replace(/:.*/s, ''), items];
    }),
  );
  const datasource = datasourceOf(detail);
  // Older versions have no lists, and give the errors as the detail.
  const detailed = status === 'error' && !datasource ? detail.trim().split(/\n(?=\(['"])/) : [];
  return { status, datasource, errors: errors ?? detailed, recoverable_errors: levels };
}

function datasourceOf(description: string): string | undefined {
  return /^DataSource(\w+)/.exec(description)?.[1]?.toLowerCase();
}

export function parsed<T>(schema: z.ZodType<T>, json: string): T | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
