import { describe, expect, it } from 'vitest';
import { exactSum, relativeDifference, relativeError } from './exact.js';
import { sharedEngine, stage, stagePair } from './harness.js';
import { bothWays, makeProblem, manyNodes, smallModes } from './problems.js';

const engine = sharedEngine();
const gaussian = (cutOff: number, more = {}) => ({ window: { cutOff, fastGaussian: true, oversampling: 2, ...more } });

/** The documented errors. Past 12 the window is better than double precision can show. */
const documentedErrors = [
  [4, 1e-4],
  [6, 1e-6],
  [8, 2e-8],
  [12, 4e-12],
];

/** Sizes whose grids need no rounding up, so that the oversampling is exactly the one that is asked for. */
const evenModes = [[4096], [64, 32], [16, 32, 16]];

describe.each(bothWays(evenModes))('the Gaussian window for $operation on $modes', (recipe) => {
  function stageWithReference() {
    const problem = makeProblem({ ...recipe, count: 10_000 });
    return { files: stage(problem), reference: exactSum(problem) };
  }

  it('has its documented error at each cut-off, neither more nor far less', async () => {
    const { files, reference } = stageWithReference();
    for (const [cutOff, documented] of documentedErrors) {
      const { values, settings } = await files.run(engine, gaussian(cutOff));
      expect(settings).toMatchObject({ method: 'fast', window: { kind: 'gaussian', width: 2 * cutOff + 2 } });
      expect(relativeError(values, reference), `m = ${cutOff}`).toBeLessThan(3 * documented);
      expect(relativeError(values, reference), `m = ${cutOff}`).toBeGreaterThan(documented / 30);
    }
    expect(relativeError((await files.run(engine, gaussian(16))).values, reference)).toBeLessThan(4e-12);
    expect(relativeError((await files.run(engine, gaussian(1))).values, reference)).toBeLessThan(0.15);
  });

  it('gives the same sums with and without fast Gaussian gridding', async () => {
    const { files } = stageWithReference();
    for (const cutOff of [2, 6, 9]) {
      const fast = await files.run(engine, gaussian(cutOff));
      const plain = await files.run(engine, gaussian(cutOff, { fastGaussian: false }));
      expect(relativeDifference(fast.values, plain.values)).toBeLessThan(1e-13);
    }
  });

  it('gains from more oversampling', async () => {
    const { files, reference } = stageWithReference();
    const errors: number[] = [];
    for (const oversampling of [1.5, 2, 3]) {
      const { values, settings } = await files.run(engine, gaussian(5, { oversampling }));
      expect(settings.grid![0]).toBeGreaterThanOrEqual(oversampling * recipe.modes[0]);
      errors.push(relativeError(values, reference));
    }
    expect(errors[1]).toBeLessThan(errors[0] / 2);
    expect(errors[2]).toBeLessThan(errors[1] / 2);
  });

  it('keeps single arithmetic for a small cut-off, and takes double above 8', async () => {
    const { files, reference } = stageWithReference();
    const small = await files.run(engine, { ...gaussian(4), precision: 'single' });
    const large = await files.run(engine, { ...gaussian(9), precision: 'single' });
    expect([small.settings.arithmetic, large.settings.arithmetic]).toEqual(['single', 'double']);
    expect(relativeError(small.values, reference)).toBeLessThan(3e-4);
    expect(relativeError(large.values, reference)).toBeLessThan(1e-7);
  });
});

it.each([
  ...smallModes.map((modes) => ({ modes, count: manyNodes })),
  ...[[2], [3, 2], [2, 1, 5]].map((modes) => ({ modes, count: 5000 })),
])('the Gaussian window is right on $modes modes and $count nodes', async (recipe) => {
  const outcomes = await stagePair(recipe)(engine, gaussian(6), 3e-6);
  expect(outcomes.map(({ settings }) => settings.window?.kind)).toEqual(['gaussian', 'gaussian']);
});
