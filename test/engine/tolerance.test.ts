import { describe, expect, it } from 'vitest';
import { bothFast, expectFastAndRight, methodsOf, sharedEngine, stage, stagePair } from './harness.js';
import { largeModes, makeProblem, manyNodes, operations } from './problems.js';

const engine = sharedEngine();
const decades = (count: number) => Array.from({ length: count }, (_, index) => Number(`1e-${index + 1}`));

describe.each([
  { modes: largeModes[0], count: manyNodes },
  { modes: largeModes[1], count: manyNodes },
  { modes: largeModes[2], count: manyNodes },
  { modes: [100_003], count: 3000 },
  { modes: [300, 333], count: 3000 },
  { modes: [47, 50, 44], count: 3000 },
])('$modes modes on $count nodes', (recipe) => {
  it.each([
    { precision: 'double', tolerances: decades(13) },
    { precision: 'single', tolerances: decades(7) },
  ] as const)('meet every decade in $precision', async ({ precision, tolerances }) => {
    const expectPairRight = stagePair({ ...recipe, single: precision === 'single' });
    for (const tolerance of tolerances) {
      expect(methodsOf(await expectPairRight(engine, { precision, tolerance }))).toEqual(bothFast);
    }
  });
});

it.each(operations)('a single-precision %s of a million modes in 1D meets 1e-4', async (operation) => {
  const problem = makeProblem({ operation, modes: [1_000_000], count: 100_000, single: true });
  await expectFastAndRight(engine, problem, { precision: 'single', tolerance: 1e-4 });
});

it.each(operations)('a double %s of a million modes in 1D meets 1e-13', async (operation) => {
  const problem = makeProblem({ operation, modes: [1_000_000], count: 100_000 });
  await expectFastAndRight(engine, problem, { tolerance: 1e-13 });
});

it('a tighter tolerance takes a wider window, and single arithmetic widens when it must', async () => {
  const files = stage(makeProblem({ operation: 'adjoint', modes: largeModes[1], single: true }));
  const loose = await files.run(engine, { precision: 'single', tolerance: 1e-2 });
  const tight = await files.run(engine, { precision: 'single', tolerance: 1e-7 });
  expect([loose.settings.arithmetic, tight.settings.arithmetic]).toEqual(['single', 'double']);
  expect(tight.settings.window!.width).toBeGreaterThan(loose.settings.window!.width);
});
