import { describe, expect, it } from 'vitest';
import { exactSum, worstError } from './exact.js';
import { expectFastAndRight, sharedEngine, transform } from './harness.js';
import { bothWays, inSingle, largeModes, makeProblem, mapValues, nodesFrom } from './problems.js';

const engine = sharedEngine();

describe.each(largeModes.map((modes) => ({ modes })))('on $modes modes', ({ modes }) => {
  // Added one by one in float32, a million equal terms are wrong in the second digit.
  it('a million coincident nodes are right in single precision', async () => {
    const nodes = inSingle(nodesFrom(1_000_000, modes.length, (_, axis) => [0.1234, -0.4321, 0.25][axis]));
    const noisy = makeProblem({ operation: 'adjoint', modes, nodes, single: true });
    await expectFastAndRight(engine, noisy, { precision: 'single', tolerance: 1e-5 });

    const constant = { ...noisy, data: inSingle(mapValues(noisy.data, () => 0.1)) };
    const { values } = await transform(engine, constant, { precision: 'single', tolerance: 1e-5 });
    expect(worstError(constant, values, exactSum(constant))).toBeLessThanOrEqual(20 * 1e-5);
  });
});

it.each(largeModes.map((modes) => ({ modes })))(
  'coincident nodes get the tightest tolerance on $modes',
  async ({ modes }) => {
    const nodes = nodesFrom(1_000_000, modes.length, (_, axis) => [0.1234, -0.4321, 0.25][axis]);
    await expectFastAndRight(engine, makeProblem({ operation: 'adjoint', modes, nodes }), { tolerance: 1e-13 });
  },
);

it.each(bothWays(largeModes))('$operation on $modes needs no exact sum for nodes in one cell', async (recipe) => {
  for (const seed of [1, 2, 3]) {
    const problem = makeProblem({ ...recipe, layout: 'one-cell', count: 20_000, seed });
    await expectFastAndRight(engine, problem, { tolerance: 1e-13 });
  }
});
