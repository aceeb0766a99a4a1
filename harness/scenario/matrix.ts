import { UsageError } from '../source/errors.js';
import type { KeyPath } from '../source/location.js';
import type { Scenario } from './scenario.js';

/** Limit: combinations of a matrix. */
const MAX_COMBINATIONS = 256;

/** One value of one axis. */
interface Choice {
  label: string;
  /** The label that gives no value away. */
  discreetLabel?: string;
  apply(scenario: Scenario): Scenario;
}

/** What the caller has fixed, so that the matrix cannot vary it. */
export interface Fixed {
  vars: readonly string[];
  image: boolean;
  cloud: boolean;
}

/** One scenario for each combination, named as in `web[environment=dev,cloud=azure]`. */
export function expandMatrix(scenario: Scenario, fixed: Fixed): Scenario[] {
  const axes = axesOf(scenario, fixed);
  if (axes.length === 0) return [scenario];
  const count = axes.reduce((product, axis) => product * axis.length, 1);
  if (count > MAX_COMBINATIONS) {
    throw new UsageError(`the matrix has ${count} combinations; the limit is ${MAX_COMBINATIONS}`, {
      location: scenario.locate(['matrix']),
    });
  }
  return axes
    .reduce<Choice[][]>((rows, axis) => rows.flatMap((row) => axis.map((choice) => [...row, choice])), [[]])
    .map((row) => ({
      ...row.reduce((variant, choice) => choice.apply(variant), scenario),
      name: `${scenario.name}[${row.map(({ label }) => label).join(',')}]`,
      discreetName: `${scenario.name}[${row.map(({ label, discreetLabel = label }) => discreetLabel).join(',')}]`,
    }));
}

function axesOf({ settings, distanceOf }: Scenario, fixed: Fixed): Choice[][] {
  // One value takes the place of an inherited axis, as a flag does.
  const isSettled = (value: unknown, keys: KeyPath, ...axis: KeyPath): boolean =>
    value !== undefined && distanceOf(keys) < distanceOf(['matrix', ...axis]);
  const { vars = {}, images = [], clouds = [] } = settings.matrix ?? {};
  const varAxes = Object.entries(vars)
    .filter(([name]) => !fixed.vars.includes(name) && !isSettled(settings.vars?.[name], ['vars', name], 'vars', name))
    .map(([name, values]) =>
      values.map((value, index): Choice => {
        // A name is shown everywhere and becomes a folder, so it takes only short, harmless values.
        const isShown = typeof value !== 'object' && /^[\w.-]{1,24}$/.test(String(value));
        const discreetLabel = `${name}=#${index + 1}`;
        return {
          label: isShown && !settings.sensitive_vars?.includes(name) ? `${name}=${value}` : discreetLabel,
          discreetLabel,
          apply: (base) => ({
            ...base,
            settings: { ...base.settings, vars: { ...base.settings.vars, [name]: value } },
          }),
        };
      }),
    );
  const imageAxis = images.map(
    (image): Choice => ({
      label: `image=${image}`,
      apply: (base) => ({ ...base, settings: { ...base.settings, guest: { ...base.settings.guest, image } } }),
    }),
  );
  const cloudAxis = clouds.map((cloud): Choice => ({ label: `cloud=${cloud}`, apply: (base) => ({ ...base, cloud }) }));
  const hasImage = fixed.image || isSettled(settings.guest.image, ['guest', 'image'], 'images');
  const hasCloud = fixed.cloud || isSettled(settings.cloud, ['cloud', 'name'], 'clouds');
  return [...varAxes, hasImage ? [] : imageAxis, hasCloud ? [] : cloudAxis].filter((axis) => axis.length > 0);
}
