import fc from 'fast-check';
import { expect, it } from 'vitest';
import { type Layout, layouts } from '../../bench/layouts.js';
import { exactSum, relativeDifference, worstError } from './exact.js';
import { expectWithin, sharedEngine, transform } from './harness.js';
import { makeProblem, mapValues, operations } from './problems.js';

const engine = sharedEngine();
const seed = Number(process.env.NFFT_TEST_SEED ?? 20_240_229);
const runs = { seed, numRuns: Number(process.env.NFFT_TEST_RUNS ?? 60), endOnFailure: true };

const length = (most: number) => fc.noBias(fc.integer({ min: 1, max: most }));
const recipes = fc.record(
  {
    operation: fc.constantFrom(...operations),
    modes: fc.oneof(
      fc.tuple(length(20_000)),
      fc.tuple(length(200), length(200)),
      fc.tuple(length(40), length(40), length(40)),
    ),
    count: fc.oneof(length(3000), length(150_000)),
    batch: fc.constantFrom(1, 1, 2, 3, 7),
    layout: fc.constantFrom(...(Object.keys(layouts) as Layout[])),
    sign: fc.constantFrom(1 as const, -1 as const),
    modeOrder: fc.constantFrom('centered' as const, 'fft' as const),
    weighted: fc.boolean(),
    seed: length(1e9),
  },
  { noNullPrototype: true },
);
const tolerances = (digits: number) => length(10 * (digits - 1)).map((tenths) => 10 ** (-1 - tenths / 10));
const accuracies = fc.oneof(
  fc.record({ precision: fc.constant('single' as const), tolerance: tolerances(7) }),
  fc.record({ precision: fc.constant('double' as const), tolerance: tolerances(13) }),
);

it('any problem meets its tolerance', async () => {
  let fast = 0;
  const property = fc.asyncProperty(recipes, accuracies, async (recipe, settings) => {
    const problem = makeProblem({ ...recipe, single: settings.precision === 'single' });
    const outcome = await transform(engine, problem, settings);
    const reference = exactSum(problem);
    expectWithin(outcome, reference, settings.tolerance);
    expect(worstError(problem, outcome.values, reference)).toBeLessThanOrEqual(settings.tolerance);
    if (outcome.settings.method === 'fast') fast++;
  });
  await fc.assert(property, runs);
  expect(fast).toBeGreaterThan(runs.numRuns / 3);
});

it('mirrored nodes and the opposite sign give the same result in every output', async () => {
  const property = fc.asyncProperty(recipes, accuracies, async (recipe, settings) => {
    const problem = makeProblem(recipe);
    const mirrored = { ...problem, nodes: mapValues(problem.nodes, (value) => -value), sign: -problem.sign as 1 | -1 };
    const [plain, opposite] = [await transform(engine, problem, settings), await transform(engine, mirrored, settings)];
    expect(relativeDifference(opposite.values, plain.values)).toBeLessThanOrEqual(2 * settings.tolerance);
  });
  await fc.assert(property, { ...runs, numRuns: Math.ceil(runs.numRuns / 2) });
});
