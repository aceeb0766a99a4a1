import { UsageError } from '../source/errors.js';
import type { Location } from '../source/location.js';
import type { Payload } from '../source/payload.js';
import type { Run } from '../terraform/evaluation/run.js';
import { distinct, Fault } from '../terraform/faults.js';
import { type InputFiles, Unreadable } from '../terraform/files.js';
import type { Basis } from '../terraform/values/value.js';
import { describeMadeUp, findingsOf, refuseIfUnknown } from './made-up.js';
import type { Rendering } from './request.js';

export type RenderedContent = Pick<
  Payload,
  'bytes' | 'text' | 'origin' | 'resource' | 'deployment' | 'isBare' | 'limit' | 'image'
> &
  Partial<Pick<Payload, 'variables'>> &
  Pick<Rendering, 'skipped'>;

/** Checks a file that the scenario or the command line names: if it cannot be read, the call is wrong. */
export function requireFile(path: string, files: InputFiles, location?: Location, limit?: number): Buffer {
  try {
    return files.bytes(path, limit);
  } catch (error) {
    throw error instanceof Unreadable ? new UsageError(error.message, { location }) : error;
  }
}

/** Runs `produce`, and turns what it gives or throws into a Rendering. */
export function toRendering(files: InputFiles, run: Run | undefined, produce: () => RenderedContent): Rendering {
  let content: RenderedContent | undefined;
  let errors: Rendering['findings'] = [];
  let basis: Basis | undefined;
  const assumptions = run?.assumptions;
  try {
    const [made, reads] = run?.apart(produce) ?? [produce()];
    basis = reads;
    if (basis && assumptions && !made.skipped) refuseIfUnknown(made, basis, assumptions);
    content = made;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    assumptions?.tryWithoutDefault(error);
    errors = findingsOf(error, assumptions);
  }
  const secrets = run ? [...run.secrets.values, ...run.secrets.doubtful] : [];
  const findings = distinct([...errors, ...(run?.warnings.splice(0) ?? [])]);
  const templateVariables = new Map(run?.templateVariables);
  const madeUp =
    content && basis && assumptions && !content.skipped ? describeMadeUp(basis, assumptions, content.text) : undefined;
  const madeUpBytes = madeUp?.texts.reduce(
    (sum, { text }) => sum + text.length * (content?.text.text.split(text).length ?? 1) - text.length,
    0,
  );
  const payload = content && {
    variables: {},
    ...content,
    madeUpBytes,
    templateVariables,
    encodedTexts: new Map(run?.encodedTexts),
  };
  return {
    ...(payload && { payload }),
    findings,
    skipped: content?.skipped,
    madeUp,
    inputs: files.paths,
    secrets,
    namedSecrets: [...(run?.secrets.named.values() ?? [])],
  };
}
