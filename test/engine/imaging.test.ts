/** Coils, `normal`, and nodes for each item. */
import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { relativeDifference } from './exact.js';
import { ownEngine, sharedEngine } from './harness.js';
import { mapValues, noise, someNodes, type Values } from './problems.js';
import { joined, makeScan, rowOf, type ScanRecipe } from './scans.js';
import { type Arrays, solve, solveInMemory } from './solvers.js';

const engine = sharedEngine();
const operations = ['forward', 'adjoint', 'normal'] as const;
const first = ({ outputs }: { outputs: Record<string, Values> }) => Object.values(outputs)[0];
const stored = (arrays: Arrays, tag: string): Arrays =>
  Object.fromEntries(Object.entries(arrays).map(([name, values]) => [name, values && { ...values, id: name + tag }]));

const recipes: ScanRecipe[] = [
  { modes: [4099], count: someNodes, coils: 3, batch: 2 },
  { modes: [61, 72], count: someNodes, coils: 5, sign: 1, modeOrder: 'fft' },
  { modes: [15, 18, 17], count: someNodes, coils: 2, items: 3, mapsPerItem: true },
  { modes: [61, 72], count: 9001, coils: 3, items: 3, batch: 2 },
  { modes: [33, 1, 40], count: 5001, items: 19 },
  { modes: [5, 4], count: 7, coils: 2, items: 3, batch: 2, mapsPerItem: true },
  { modes: [1], count: 3, coils: 2, items: 2 },
];

describe.each(recipes)('%j', (recipe) => {
  const scan = makeScan(recipe);

  it.each(operations)('%s meets each tolerance', async (operation) => {
    const answer = await scan.answer(engine, operation);
    for (const accuracy of [
      { tolerance: 1e-3 },
      { tolerance: 1e-5 },
      { tolerance: 1e-6 },
      { tolerance: 2e-7 },
      { tolerance: 1e-11, precision: 'double' },
    ]) {
      const result = await solve(engine, { ...scan.spec(operation), ...accuracy }, scan.inputs[operation]);
      expect(first(result).real.length).toBe(answer.real.length);
      expect(relativeDifference(first(result), answer), JSON.stringify(result.settings)).toBeLessThanOrEqual(
        accuracy.tolerance,
      );
    }
  });
});

it.each(operations)('%s takes items without nodes', async (operation) => {
  const scan = makeScan({ modes: [6, 5], count: 0, coils: 2, items: 2 });
  const { real } = first(await solve(engine, scan.spec(operation), scan.inputs[operation]));
  expect(real).toEqual(new Float64Array(operation === 'forward' ? 0 : 60));
});

const frames = makeScan({ modes: [61, 72], count: 9001, coils: 3, items: 5, batch: 2, mapsPerItem: true });

it.each(['forward', 'adjoint'] as const)('`verify` measures the true error of %s', async (operation) => {
  const spec = { ...frames.spec(operation), window: { kind: 'gaussian', cutOff: 2 }, verify: 600 };
  const result = await solve(engine, spec, frames.inputs[operation]);
  const truth = relativeDifference(first(result), await frames.answer(engine, operation));
  expect(truth).toBeGreaterThan(1e-4);
  expect(result.report.measuredError! / truth).toBeCloseTo(1, 0);
});

it.each(operations)('%s splits by items, and then by images, to fit memory', async (operation) => {
  const scan = makeScan({ modes: [100, 90], count: 9001, coils: 2, items: 3, batch: 40 });
  const spec = { ...scan.spec(operation), precision: 'double', tolerance: 1e-9 };
  const whole = await solve(engine, spec, scan.inputs[operation]);
  const parts = [whole.settings.parts];
  for (const memoryBytes of [60e6, 10e6]) {
    const result = await solve(ownEngine({ memoryBytes }), spec, scan.inputs[operation]);
    expect(relativeDifference(first(result), first(whole))).toBeLessThan(2e-9);
    parts.push(result.settings.parts);
  }
  expect(parts[0]).toBe(1);
  expect(parts[1]).toBeOneOf([2, 3]);
  expect(parts[2]).toBeGreaterThan(3);
  await expect(solve(ownEngine({ memoryBytes: 5e5 }), spec, scan.inputs[operation])).rejects.toMatchObject({
    code: 'out_of_memory',
    field: 'modes',
  });
});

it('reads items from arrays in Fortran order, and from memory', async () => {
  const spec = { ...frames.spec('adjoint'), precision: 'double', tolerance: 1e-10 };
  const turned = Object.entries(frames.inputs.adjoint).map(([name, values]) => [
    name,
    { ...values, fortranOrder: true },
  ]);
  const result = await solveInMemory(ownEngine({ memoryBytes: 8e6 }), spec, Object.fromEntries(turned));
  expect(result.settings.parts).toBeGreaterThan(1);
  expect(relativeDifference(first(result), await frames.answer(engine, 'adjoint'))).toBeLessThan(1e-10);
});

it('names the place of a bad value in a later item', async () => {
  const nodes = mapValues(frames.arrays.nodes, (value, at) => (at === 2 * (4 * 9001 + 17) + 1 ? Number.NaN : value));
  const inputs = { ...frames.inputs.forward, nodes };
  await expect(solve(ownEngine({ memoryBytes: 8e6 }), frames.spec('forward'), inputs)).rejects.toThrow(
    'inputs.nodes[4, 17, 1]',
  );
});

it('holds the tolerance in an item whose nodes crowd, among items whose nodes do not', async () => {
  const scan = makeScan({ modes: [61, 72], count: someNodes, items: 3 });
  for (const [at, value] of rowOf(scan.arrays.nodes, 2).real.entries())
    scan.arrays.nodes.real[4 * someNodes + at] = Math.fround(0.49 + value / 1000);
  for (const operation of operations) {
    const result = await solve(engine, scan.spec(operation), scan.inputs[operation]);
    const answer = await scan.answer(engine, operation);
    expect(relativeDifference(rowOf(first(result), 2), rowOf(answer, 2))).toBeLessThan(1e-5);
  }
});

describe('stored inputs', () => {
  const dense: ScanRecipe = { modes: [61, 72], count: 400_000, coils: 2 };

  it.each([{}, { items: 2, mapsPerItem: true, modeOrder: 'fft' }])(
    "`normal` keeps Toeplitz's kernel for them, with %j",
    async (more) => {
      const scan = makeScan({ ...dense, ...more });
      const answer = await scan.answer(engine, 'normal');
      const own = ownEngine();
      for (const accuracy of [{ tolerance: 1e-5 }, { tolerance: 1e-6 }, { tolerance: 1e-10, precision: 'double' }]) {
        for (const cached of [false, true]) {
          const result = await solve(own, { ...scan.spec('normal'), ...accuracy }, stored(scan.inputs.normal, ''));
          expect(result.settings).toMatchObject({ toeplitz: true, cached });
          expect(relativeDifference(first(result), answer)).toBeLessThan(accuracy.tolerance);
        }
      }
    },
  );

  it('stay on the device, and are not read again', async () => {
    const own = ownEngine();
    const scan = makeScan({ modes: [61, 72], count: someNodes, coils: 2 });
    const run = (arrays: Arrays) =>
      solve(own, scan.spec('adjoint'), { ...stored(arrays, ''), samples: scan.arrays.samples });
    const before = await run(scan.inputs.adjoint);
    const { weights, sensitivities } = scan.arrays;
    const spoiled = { weights: mapValues(weights, () => NaN), sensitivities: mapValues(sensitivities!, () => NaN) };
    expect(relativeDifference(first(await run({ ...scan.inputs.adjoint, ...spoiled })), first(before))).toBeLessThan(
      1e-5,
    );
  });

  it('are told apart by every id, by the sign, and by `perItem`', async () => {
    const own = ownEngine();
    const scan = makeScan({ ...dense, count: 200_000, items: 2 });
    const other = stored(makeScan({ ...dense, count: 200_000, items: 2, seed: 4 }).inputs.normal, 'other');
    const base = { ...stored(scan.inputs.normal, ''), coefficients: scan.arrays.coefficients };
    const cases: [object, Arrays][] = [
      [{}, {}],
      [{}, { weights: other.weights }],
      [{}, { weights: undefined }],
      [{}, { weights: { ...other.weights!, id: undefined } }],
      [{}, { sensitivities: other.sensitivities }],
      [{}, { nodes: other.nodes }],
      [{ sign: 1 }, {}],
      [{ modeOrder: 'fft' }, {}],
      [{ period: 2 }, {}],
      [{ perItem: false }, {}],
    ];
    for (const [fields, changed] of cases) {
      const spec = { ...scan.spec('normal'), ...fields };
      const arrays: Arrays = { ...base, ...changed };
      const fresh = Object.entries(arrays).map(([name, values]) => [name, values && { ...values, id: undefined }]);
      const expected = await solve(engine, spec, Object.fromEntries(fresh));
      const difference = relativeDifference(first(await solve(own, spec, arrays)), first(expected));
      expect(difference, JSON.stringify([fields, Object.keys(changed)])).toBeLessThan(2e-5);
    }
  });
});

describe('with nodes for each item, it gives what the items give one by one', () => {
  const { nodes, weights, samples, sensitivities } = makeScan({
    modes: [21, 18],
    count: 3001,
    items: 4,
    batch: 2,
    coils: 2,
    mapsPerItem: true,
  }).arrays;
  const random = new Random(5);
  const [initial, prior] = [noise([4, 2, 21, 18], random), noise([4, 2, 21, 18], random)];
  const targets = mapValues(rowOf(nodes, 0), (value) => 30 * value);
  const solver = { operation: 'inverse', regularization: 50, iterations: 12, residual: 0 };
  const scan = { nodes, weights, samples, sensitivities, initial, prior };

  it.each<[string, object, Arrays, Arrays?]>([
    ['density', { operation: 'density', modes: [21, 18] }, { nodes }],
    ['type3', { operation: 'type3', tolerance: 1e-11, verify: 100 }, { nodes, samples }, { targets }],
    ['inverse', solver, scan],
    ['inverse with wavelets', { ...solver, penalty: { kind: 'wavelet', weight: 300 } }, scan],
  ])('%s', async (_, fields, ofItems, shared) => {
    const spec = { ...fields, precision: 'double' };
    const results = [];
    for (let item = 0; item < 4; item++) {
      const own = Object.entries(ofItems).map(([name, values]) => [name, rowOf(values!, item)]);
      results.push(await solve(engine, spec, { ...Object.fromEntries(own), ...shared }));
    }
    const objective = results.reduce((total, { report }) => total + (report.objectives?.at(-1) ?? 0), 0);
    for (const on of [engine, ownEngine({ memoryBytes: 4e6 })]) {
      const together = await solve(on, { ...spec, perItem: true }, { ...ofItems, ...shared });
      expect(first(together).shape).toEqual(joined(results.map(first)).shape);
      expect(relativeDifference(first(together), joined(results.map(first)))).toBeLessThan(1e-8);
      expect(together.report.measuredError ?? 0).toBeLessThan(1e-11);
      expect(Math.abs((together.report.objectives?.at(-1) ?? 0) - objective)).toBeLessThanOrEqual(1e-8 * objective);
    }
  });
});
