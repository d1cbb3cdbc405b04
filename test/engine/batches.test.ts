import { describe, expect, it } from 'vitest';
import { exactSum, relativeError } from './exact.js';
import { backend, expectFastAndRight, ownEngine, sharedEngine, transform } from './harness.js';
import { bothWays, inSingle, largeModes, makeProblem, manyNodes, mapValues, operations } from './problems.js';

const engine = sharedEngine();

describe.each(bothWays(largeModes))('a single-precision $operation on $modes', (recipe) => {
  const settings = { precision: 'single', tolerance: 1e-5 } as const;

  it.each(['complex', 'real'])('meets the tolerance in each %s item, whatever the size of the others', async (kind) => {
    const scales = [1e12, 1e-12, 0, 1, 1e-6, 1e9, 1e-12, 1e12, 3];
    const problem = makeProblem({ ...recipe, count: manyNodes / 4, batch: scales.length });
    const length = problem.data.real.length / scales.length;
    const scaled = mapValues(problem.data, (value, at) => value * scales[Math.floor(at / length)]);
    const data = inSingle(kind === 'real' ? { ...scaled, imag: undefined } : scaled);
    const { values } = await transform(engine, { ...problem, data }, settings);
    const reference = exactSum({ ...problem, data });
    for (const item of scales.keys()) {
      const own = reference.filter(({ index }) => Math.floor((index * scales.length) / values.real.length) === item);
      expect(relativeError(values, own), `item ${item}`).toBeLessThanOrEqual(settings.tolerance);
    }
  });

  it('meets the tolerance on values that span 24 powers of ten', async () => {
    const problem = makeProblem({ ...recipe, count: manyNodes });
    const data = inSingle(mapValues(problem.data, (value, at) => value * 10 ** ((at % 25) - 12)));
    await expectFastAndRight(engine, { ...problem, data }, settings);
  });
});

it.each(operations)('the grids of a long %s batch borrow the memory of its arrays', async (operation) => {
  const [modes, count, batch] = [[250, 251], 70_001, 70];
  const problem = makeProblem({ operation, modes, count, batch });
  const { peakBytes, settings } = await expectFastAndRight(ownEngine(), problem, { tolerance: 1e-6 });
  const gridBytes = 16 * settings.grid![0] * settings.grid![1];
  const arrayBytes = 16 * batch * (count + modes[0] * modes[1]);
  const sortedBytes = count * (backend === 'cuda' ? 16 : 24);
  expect(peakBytes).toBeLessThan(arrayBytes + sortedBytes + gridBytes);
});

it('a small grid is at most twice the modes, where that meets the tolerance', async () => {
  const problem = makeProblem({ operation: 'forward', modes: [128, 128], count: 16_384 });
  const { settings } = await expectFastAndRight(engine, problem, { tolerance: 1e-6 });
  expect(Math.max(...settings.grid!)).toBeLessThanOrEqual(256);
});
