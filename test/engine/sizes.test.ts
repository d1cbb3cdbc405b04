import { describe, expect, it } from 'vitest';
import { exactSum } from './exact.js';
import {
  bothFast,
  expectFastAndRight,
  expectRight,
  expectWithin,
  methodsOf,
  sharedEngine,
  stagePair,
  transform,
} from './harness.js';
import { bothWays, makeProblem, manyNodes, smallModes } from './problems.js';

const engine = sharedEngine();
const awkward = [1, 21, 257];
const inOneAndTwoDimensions = [...awkward.map((n) => [n]), ...awkward.flatMap((n) => awkward.map((m) => [n, m]))];

it.each([...inOneAndTwoDimensions, [1, 1, 1], [2, 2, 2], [21, 1, 21]].map((modes) => ({ modes })))(
  '$modes modes are right on 1, 21, 257 and 20,000 nodes',
  async ({ modes }) => {
    for (const count of [...awkward, 20_000]) await stagePair({ modes, count })(engine, { tolerance: 1e-9 });
  },
);

// Axes of 2 and 3 have grids smaller than the window.
it.each(
  [
    [257, 21],
    [21, 21, 21],
    [1, 257, 21],
    [21, 1, 257],
    [257, 21, 1],
    [2, 4099],
    [4099, 3],
    [2, 3, 1021],
    [1021, 2, 2],
    [64, 64],
  ].map((modes) => ({ modes })),
)('$modes modes are right by FFT', async ({ modes }) => {
  const expectPairRight = stagePair({ modes, count: manyNodes / 2 });
  expect(methodsOf(await expectPairRight(engine, { precision: 'single', tolerance: 1e-4 }))).toEqual(bothFast);
  expect(methodsOf(await expectPairRight(engine, { tolerance: 1e-11 }))).toEqual(bothFast);
});

describe.each(bothWays(smallModes))('$operation on $modes', (recipe) => {
  it('gives zeros or nothing for no nodes', async () => {
    const { values } = await transform(engine, makeProblem({ ...recipe, count: 0, batch: 2, weighted: true }));
    expect(values.shape).toEqual(recipe.operation === 'forward' ? [2, 0] : [2, ...recipe.modes]);
    expect([...values.real, ...values.imag!].filter((value) => value !== 0)).toEqual([]);
  });

  it('gives nothing for an empty batch', async () => {
    expect((await transform(engine, makeProblem({ ...recipe, count: 100, batch: 0 }))).values.real).toHaveLength(0);
  });

  it('is right on one node', async () => {
    await expectRight(engine, makeProblem({ ...recipe, count: 1 }), { tolerance: 1e-8 });
  });

  it.each([2, 5, 33])('is right for a batch of %i', async (batch) => {
    const problem = makeProblem({ ...recipe, batch, count: 20_000, weighted: true, single: batch !== 5 });
    const precision = batch === 5 ? 'double' : 'single';
    await expectFastAndRight(engine, problem, { precision, tolerance: batch === 5 ? 1e-8 : 1e-4 });
  });

  it('is exact to rounding by the direct method', async () => {
    const problem = makeProblem({ ...recipe, count: 700, batch: 2, weighted: true });
    const reference = exactSum(problem);
    const outcome = await transform(engine, problem, { method: 'direct' });
    expect(outcome.settings).toMatchObject({ method: 'direct' });
    expect(outcome.settings.window).toBeUndefined();
    expectWithin(outcome, reference, 1e-14);
    expectWithin(await transform(engine, problem, { method: 'direct', precision: 'single' }), reference, 1e-7);
  });
});

it.each([[[5003]], [[70, 65]], [[17, 20, 16]]])(
  'a batch of 3 on many nodes is right in every output, on %j',
  async (modes) => {
    const expectPairRight = stagePair({ modes, count: manyNodes, batch: 3 });
    expect(methodsOf(await expectPairRight(engine, { precision: 'single', tolerance: 1e-3 }))).toEqual(bothFast);
    expect(methodsOf(await expectPairRight(engine, { tolerance: 1e-6 }))).toEqual(bothFast);
  },
);
