/** Sums that overflow put NaN into every cell that a kernel holds. Under compute-sanitizer, a stray write shows here. */
import { expect, it } from 'vitest';
import { expectFastAndRight, sharedEngine, transform } from './harness.js';
import { makeProblem, manyNodes, mapValues } from './problems.js';

const engine = sharedEngine();

it.each(
  [[9], [150, 211], [33, 40, 29]].flatMap((modes) => [
    { modes, batch: 3, real: false },
    { modes, batch: 3, real: true },
    { modes, batch: 5, real: true },
  ]),
)(
  'an adjoint that overflows on $modes (batch $batch, real $real) is refused, and harms no later job',
  async ({ real, ...recipe }) => {
    const noisy = makeProblem({ operation: 'adjoint', count: manyNodes, weighted: true, ...recipe });
    const problem = real ? { ...noisy, data: { ...noisy.data, imag: undefined } } : noisy;
    const [data, weights] = [problem.data, problem.weights!].map((values) =>
      mapValues(values, (value) => value * 1e200),
    );
    const settings = { tolerance: 1e-4, nodesId: JSON.stringify(recipe) };
    await expect(transform(engine, { ...problem, data, weights }, settings)).rejects.toMatchObject({
      code: 'result_overflow',
    });
    await expectFastAndRight(engine, problem, settings);
  },
);
