import { truncateSync } from 'node:fs';
import { afterEach, describe, expect, it } from 'vitest';
import { expectRight, ownEngine, sharedEngine, stage, transform } from './harness.js';
import {
  inSingle,
  largeModes,
  makeProblem,
  manyNodes,
  mapValues,
  operations,
  type Problem,
  type Values,
} from './problems.js';

const engine = sharedEngine();
const recipe = { modes: largeModes[1], count: manyNodes };
const withValue = (values: Values, at: number, value: number) => ({ ...values, real: values.real.with(at, value) });
const refusal = (code: string, field: string, message: RegExp) => ({
  code,
  field,
  message: expect.stringMatching(message),
});

afterEach(async () => {
  await expectRight(engine, makeProblem({ operation: 'adjoint', modes: [50, 60], count: 2000 }), { tolerance: 1e-6 });
});

describe.each([Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY])('%d', (value) => {
  it.each([
    { operation: 'forward', input: 'nodes', field: 'inputs.nodes', at: 2 * 123_456 + 1, index: /123456, 1/ },
    { operation: 'forward', input: 'data', field: 'inputs.coefficients', at: 211 * 149 + 210, index: /149, 210/ },
    { operation: 'adjoint', input: 'data', field: 'inputs.samples', at: 199_999, index: /199999/ },
    { operation: 'adjoint', input: 'weights', field: 'inputs.weights', at: 77_777, index: /77777/ },
  ] as const)('in $field is refused with its index', async ({ operation, input, field, at, index }) => {
    const problem = makeProblem({ operation, ...recipe, weighted: true, units: 'cycles' });
    const spoilt = withValue(problem[input]!, at, value);
    for (const precision of ['double', 'single'] as const) {
      const job = transform(
        engine,
        { ...problem, [input]: precision === 'single' ? inSingle(spoilt) : spoilt },
        { precision },
      );
      await expect(job).rejects.toMatchObject(refusal('non_finite_input', field, index));
    }
  });
});

it('names the first of several bad values, also in an imaginary part and by the direct method', async () => {
  const problem = makeProblem({ operation: 'adjoint', modes: [8], count: manyNodes });
  for (const at of [54_321, 54_322, 150_000]) problem.data.imag![at] = Number.NaN;
  const job = transform(engine, problem, { method: 'direct' });
  await expect(job).rejects.toMatchObject(refusal('non_finite_input', 'inputs.samples', /54321/));
});

describe.each(operations)('%s refuses', (operation) => {
  const problem = makeProblem({ operation, ...recipe });
  const dataField = operation === 'forward' ? 'inputs.coefficients' : 'inputs.samples';

  it.each([0.5011, -3.14])('a node at %d when no unit is stated', async (value) => {
    const job = transform(engine, { ...problem, nodes: withValue(problem.nodes, 2 * 4321, value) });
    await expect(job).rejects.toMatchObject(
      refusal('node_out_of_range', 'inputs.nodes', /4321.*`period`.*`type3`.*`periodogram`.*`units`/s),
    );
  });

  it('complex nodes', async () => {
    const job = transform(engine, { ...problem, nodes: { ...problem.nodes, imag: problem.nodes.real } });
    await expect(job).rejects.toMatchObject(refusal('invalid_input', 'inputs.nodes', /real/));
  });

  it('data of the wrong size', async () => {
    const job = transform(engine, { ...problem, batch: 2 });
    await expect(job).rejects.toMatchObject(refusal('invalid_input', dataField, /expected/));
  });

  it.each([
    { precision: 'double', tolerance: 1e-17, floor: /1e-13/ },
    { precision: 'single', tolerance: 1e-9, floor: /1e-0?7/ },
  ] as const)('a $precision tolerance of $tolerance, naming the floor', async ({ floor, ...settings }) => {
    // The exact sum, which a small problem takes, is rounded to the output's precision too.
    for (const sized of [problem, makeProblem({ operation, modes: [8], count: 5 })]) {
      await expect(transform(engine, sized, settings)).rejects.toMatchObject(
        refusal('tolerance_unreachable', 'tolerance', floor),
      );
    }
  });

  it.each([
    { precision: 'single', scale: 1e38 },
    { precision: 'double', scale: 1e307 },
  ] as const)('a result that $precision cannot hold', async ({ precision, scale }) => {
    const data = mapValues(problem.data, (value) => Math.sign(value) * scale);
    await expect(transform(engine, { ...problem, data }, { precision })).rejects.toMatchObject({
      code: 'result_overflow',
    });
  });

  it('a file that is shorter than its shape, or gone', async () => {
    const { request } = stage(problem).prepare();
    truncateSync(request.inputs.nodes.path, 100_000);
    await expect(engine.run(request)).rejects.toMatchObject(refusal('invalid_input', 'inputs.nodes', /truncated/));
    request.inputs.nodes.path += '.gone';
    await expect(engine.run(request)).rejects.toMatchObject({ code: 'io_error' });
  });
});

describe('a problem too large for memory', () => {
  const withModes = (modes: number[]): Problem => makeProblem({ operation: 'adjoint', modes, count: 1000 });

  it.each([[[2 ** 42]], [[100_000, 100_000, 100_000]], [[2 ** 31, 2 ** 31, 2 ** 31]]])(
    'is refused: %j',
    async (modes) => {
      const { request } = stage({ ...withModes(modes.map(() => 1)) }).prepare();
      await expect(engine.run({ ...request, modes })).rejects.toMatchObject(refusal('out_of_memory', 'modes', /GB/));
    },
  );

  it("is refused by the engine's own limit, and holds nothing afterwards", async () => {
    const small = ownEngine({ memoryBytes: 16e6 });
    const before = small.stats().usedBytes;
    await expect(transform(small, withModes([1500, 1500]))).rejects.toMatchObject({ code: 'out_of_memory' });
    expect(small.stats().usedBytes).toBe(before);
  });
});
