/** fast-check's parameters. `make fuzz` multiplies the runs and changes the seed. */
export function fuzzing(runs: number) {
  const { BOOTCHECK_FUZZ_SEED: seed = '1', BOOTCHECK_FUZZ_SCALE: scale = '1' } = process.env;
  return { seed: Number(seed), numRuns: runs * Number(scale) };
}
