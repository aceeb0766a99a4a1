import { UsageError } from '../source/errors.js';
import type { Scenario } from './scenario.js';

const MOST_COMBINATIONS = 256;

/** One value of one axis. */
interface Choice {
  label: string;
  apply(scenario: Scenario): Scenario;
}

/** One scenario for each combination, named as in `web[environment=dev,cloud=azure]`. */
export function expandMatrix(scenario: Scenario): Scenario[] {
  const axes = axesOf(scenario);
  if (axes.length === 0) return [scenario];
  const count = axes.reduce((product, axis) => product * axis.length, 1);
  if (count > MOST_COMBINATIONS) {
    throw new UsageError(`the matrix has ${count} combinations; the limit is ${MOST_COMBINATIONS}`, {
      location: scenario.locate(['matrix']),
    });
  }
  return axes
    .reduce<Choice[][]>((rows, axis) => rows.flatMap((row) => axis.map((choice) => [...row, choice])), [[]])
    .map((row) => ({
      ...row.reduce((variant, choice) => choice.apply(variant), scenario),
      name: `${scenario.name}[${row.map(({ label }) => label).join(',')}]`,
    }));
}

function axesOf({ settings }: Scenario): Choice[][] {
  const { vars = {}, images = [], clouds = [] } = settings.matrix ?? {};
  const varAxes = Object.entries(vars).map(([name, values]) =>
    values.map((value, index): Choice => {
      // A name is shown everywhere and becomes a folder, so it takes only short, harmless values.
      const isShown =
        typeof value !== 'object' && /^[\w.-]{1,24}$/.test(String(value)) && !settings.sensitive_vars?.includes(name);
      return {
        label: `${name}=${isShown ? value : `#${index + 1}`}`,
        apply: (base) => ({ ...base, settings: { ...base.settings, vars: { ...base.settings.vars, [name]: value } } }),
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
  return [...varAxes, imageAxis, cloudAxis].filter((axis) => axis.length > 0);
}
