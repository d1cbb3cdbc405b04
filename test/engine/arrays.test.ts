import { describe, expect, it } from 'vitest';
import { expectFastAndRight, expectRight, sharedEngine, transform } from './harness.js';
import { bothWays, inSingle, makeProblem, mapValues, smallModes, type Values } from './problems.js';

const engine = sharedEngine();
const tolerance = 1e-9;

const realTypes = [
  '|b1',
  '|i1',
  '|u1',
  ...['i2', 'u2', 'i4', 'u4', 'i8', 'u8', 'f2', 'f4', 'f8', 'f16'].flatMap((type) => [`<${type}`, `>${type}`]),
];
const complexTypes = ['<c8', '>c8', '<c16', '>c16', '<c32', '>c32'];

/** Values in (-0.5, 0.5) stretched over the type's range, so that every byte and the sign matter, and rounded to it. */
function storedAs(descr: string, values: Values): Values {
  const kind = descr[1];
  const range = 2 ** (8 * Number(descr.slice(2)));
  const convert = (value: number) => {
    const unit = value - Math.floor(value + 0.5);
    if (kind === 'b') return Number(unit > 0);
    if (kind === 'i') return Math.floor(unit * range);
    if (kind === 'u') return Math.floor((unit + 0.5) * range);
    return Math.round(unit * 2048) / 32;
  };
  return { ...mapValues(values, convert), descr, ...(kind !== 'c' && { imag: undefined }) };
}

describe('every number type', () => {
  const recipe = { modes: [12, 9], count: 150, batch: 2 };

  it.each([...realTypes, ...complexTypes])('%s is read as data', async (descr) => {
    for (const operation of ['forward', 'adjoint'] as const) {
      const problem = makeProblem({ operation, ...recipe });
      await expectRight(engine, { ...problem, data: storedAs(descr, problem.data) }, { tolerance });
    }
  });

  it.each(realTypes)('%s is read as nodes and as weights', async (descr) => {
    const problem = makeProblem({ operation: 'adjoint', ...recipe, weighted: true, units: 'radians' });
    const stored = { nodes: storedAs(descr, problem.nodes), weights: storedAs(descr, problem.weights!) };
    await expectRight(engine, { ...problem, ...stored }, { tolerance });
  });
});

describe.each(bothWays(smallModes))('$operation on $modes', (recipe) => {
  it('reads Fortran order, with nodes and batches of several axes', async () => {
    const { nodes, data, weights, ...rest } = makeProblem({ ...recipe, count: 50 * 401, batch: 6, weighted: true });
    const inFortran = (values: Values, shape: number[]) => ({ ...values, shape, fortranOrder: true });
    const problem = {
      ...rest,
      nodes: inFortran(nodes, [50, 401, recipe.modes.length]),
      data: inFortran(data, [2, 3, ...(weights ? [50, 401] : recipe.modes)]),
      weights: weights && inFortran(weights, [50, 401]),
    };
    await expectFastAndRight(engine, problem, { tolerance });
  });

  it('takes float32 nodes at their exact values into a double result', async () => {
    const problem = makeProblem({ ...recipe, single: true });
    await expectFastAndRight(engine, { ...problem, nodes: inSingle(problem.nodes) }, { tolerance: 1e-12 });
  });

  it('gives a single result from double data', async () => {
    const problem = makeProblem({ ...recipe, weighted: true });
    const { values } = await expectFastAndRight(engine, problem, { precision: 'single', tolerance: 1e-5 });
    expect(values).toMatchObject({ dtype: 'complex64' });
  });

  it.each([
    { precision: 'single', scale: 1e13 },
    { precision: 'single', scale: 1e34 },
    { precision: 'single', scale: 1e-30 },
    { precision: 'single', scale: 1e-38 },
    { precision: 'double', scale: 1e300 },
    { precision: 'double', scale: 1e-300 },
  ] as const)('is right for $precision values near $scale', async ({ precision, scale }) => {
    const problem = makeProblem(recipe);
    const data = mapValues(problem.data, (value) => value * scale);
    const stored = precision === 'single' ? inSingle(data) : data;
    await expectFastAndRight(
      engine,
      { ...problem, data: stored },
      { precision, tolerance: precision === 'single' ? 1e-5 : 1e-12 },
    );
  });

  it('gives zeros for zeros', async () => {
    const problem = makeProblem(recipe);
    const { values } = await transform(engine, { ...problem, data: mapValues(problem.data, () => 0) });
    expect([...values.real, ...values.imag!].filter((value) => value !== 0)).toEqual([]);
  });
});

it('weights and samples that only fit single precision together are right', async () => {
  const problem = makeProblem({ operation: 'adjoint', modes: smallModes[1], weighted: true });
  const scaled = {
    data: mapValues(problem.data, (value) => value * 1e60),
    weights: mapValues(problem.weights!, (value) => value * 1e-60),
  };
  await expectFastAndRight(engine, { ...problem, ...scaled }, { precision: 'single', tolerance: 1e-5 });
});
