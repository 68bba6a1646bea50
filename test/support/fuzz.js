// The settings of a property test: few runs from a fixed seed in `npm test`, many from a fresh one in `npm run fuzz`.
// A failure prints its seed, and EVSEAL_FUZZ_SEED runs it again.
const times = Number(process.env.EVSEAL_FUZZ ?? 1);
const seed = Number(process.env.EVSEAL_FUZZ_SEED ?? (times > 1 ? Date.now() % 2 ** 31 : 8785));

export const runs = (count) => ({ numRuns: count * times, seed });
