import { describe, it } from 'vitest';
import { expectFastAndRight, sharedEngine } from './harness.js';
import { bothWays, inSingle, largeModes, makeProblem, manyNodes } from './problems.js';

const engine = sharedEngine();

describe.each(bothWays([...largeModes, [128, 128], [32, 32, 32]]))('real data for $operation on $modes', (recipe) => {
  it.each([
    { precision: 'single', tolerance: 1e-4, batch: 1, modeOrder: 'centered', sign: 1 },
    { precision: 'double', tolerance: 1e-9, batch: 3, modeOrder: 'fft', sign: -1 },
  ] as const)('is right in $precision for a batch of $batch', async ({ precision, tolerance, ...rest }) => {
    const problem = makeProblem({ ...recipe, ...rest, count: manyNodes, weighted: rest.batch > 1 });
    const data = { ...problem.data, imag: undefined };
    await expectFastAndRight(
      engine,
      { ...problem, data: precision === 'single' ? inSingle(data) : data },
      { precision, tolerance },
    );
  });
});
