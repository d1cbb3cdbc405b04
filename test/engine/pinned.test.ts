/** A call's memory. On a GPU its values go straight to the card and are checked there; on the CPU nothing differs. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { decodeNpy } from '../../src/arrays/values.js';
import { encode } from './encode.js';
import { exactSum } from './exact.js';
import { addon, backend, expectWithin, type Settings, sharedEngine, stage } from './harness.js';
import { makeProblem, mapValues, type Problem, type Values } from './problems.js';

const engine = sharedEngine({ options: { PRINT_CONFIG: true } });
const areaBytes = 8 * 2 ** 20;
const recipe = { modes: [200, 190], count: 70_000, batch: 3 };

function area() {
  const memory = new addon.HostMemory('test', areaBytes);
  memory.pin(addon.devices()[0].index);
  onTestFinished(() => memory.close());
  return memory.bytes;
}

const inSingle = (values: Values) => ({ ...mapValues(values, Math.fround), descr: values.imag ? '<c8' : '<f4' });

/** Takes a source's bytes away, and gives them back piece by piece. */
async function writeSlowly(source) {
  const [whole, counter] = [source.memory.slice(), new BigUint64Array(1)];
  source.memory.fill(0);
  source.arrival = { counter: new Uint8Array(counter.buffer), start: 640 };
  for (let written = 0; written < areaBytes; written += 500_003) {
    await sleep(2);
    source.memory.set(whole.subarray(written, written + 500_003), written);
    counter[0] = BigInt(640 + Math.min(written + 500_003, areaBytes));
  }
}

/** Runs problems from and to one set of areas, once those are pinned. */
async function pinnedRunner() {
  const areas = { nodes: area(), data: area(), weights: area(), output: area() };
  const source = (name: keyof typeof areas, values: Values) => {
    const { file, layout } = encode(values);
    areas[name].set(file);
    return { memory: areas[name], ...layout };
  };
  const run = async (problem: Problem, settings: Settings = {}, { slowly = false } = {}) => {
    const { request } = stage(problem).prepare(settings);
    const forward = problem.operation === 'forward';
    const inputs = {
      nodes: source('nodes', problem.nodes),
      [forward ? 'coefficients' : 'samples']: source('data', problem.data),
      ...(problem.weights && { weights: source('weights', problem.weights) }),
    };
    const shape = [problem.batch, ...(forward ? [problem.nodes.shape[0]] : problem.modes)];
    const itemBytes = request.precision === 'single' ? 8 : 16;
    const header = encodeNpyHeader({ descr: `<c${itemBytes}`, shape, fortranOrder: false });
    areas.output.fill(0xff).set(header);
    const outputs = { [forward ? 'samples' : 'coefficients']: { memory: areas.output, offset: header.length } };
    const writing = slowly && writeSlowly(Object.values(inputs)[1]);
    const result = await engine.run({ ...request, inputs, outputs });
    await writing;
    const end = header.length + itemBytes * shape.reduce((product, length) => product * length);
    expect(areas.output[end], 'the byte after the output').toBe(0xff);
    const checkedOnDevice = result.settings.launches?.some(({ kernel }) => kernel === 'peaks') ?? false;
    return { ...result, values: decodeNpy(Buffer.from(areas.output.subarray(0, end))), checkedOnDevice };
  };
  // Areas are pinned in order, and only the output of this problem is large enough to go straight.
  const probe = makeProblem({ operation: 'adjoint', modes: recipe.modes, count: 100 });
  await expect.poll(async () => (await run(probe)).checkedOnDevice, { timeout: 60_000 }).toBe(backend === 'cuda');
  return run;
}

it.each(['forward', 'adjoint'] as const)('a %s is right in both precisions, and from any layout', async (operation) => {
  const run = await pinnedRunner();
  const drawn = makeProblem({ ...recipe, operation, weighted: operation === 'adjoint' });
  const problem = { ...drawn, data: mapValues(drawn.data, Math.fround) };
  const reference = exactSum(problem);
  for (const [data, precision, tolerance] of [
    [problem.data, 'double', 1e-10],
    [inSingle(problem.data), 'single', 1e-4],
    [inSingle(problem.data), 'single', 2e-7],
    [inSingle(problem.data), 'double', 1e-10],
    [{ ...problem.data, fortranOrder: true }, 'double', 1e-10],
    [{ ...problem.data, descr: '>c16' }, 'double', 1e-10],
  ] as const) {
    expectWithin(await run({ ...problem, data }, { precision, tolerance }), reference, tolerance);
  }
});

it('values that are still being written are waited for', async () => {
  const run = await pinnedRunner();
  const problem = makeProblem({ ...recipe, operation: 'adjoint' });
  for (const data of [problem.data, { ...problem.data, fortranOrder: true }]) {
    expectWithin(await run({ ...problem, data }, {}, { slowly: true }), exactSum(problem), 1e-6);
  }
});

it('bad values are refused by their place', async () => {
  const run = await pinnedRunner();
  const problem = makeProblem({ ...recipe, operation: 'adjoint' });
  const spoil = (values: Values, place: number, bad: number) => ({ ...values, real: values.real.with(place, bad) });
  for (const bad of [Number.NaN, Number.NEGATIVE_INFINITY]) {
    await expect(run({ ...problem, data: spoil(problem.data, 209_999, bad) })).rejects.toMatchObject({
      code: 'non_finite_input',
      message: expect.stringContaining('inputs.samples[2, 69999]'),
    });
  }
  await expect(run({ ...problem, nodes: spoil(problem.nodes, 7, -3) })).rejects.toMatchObject({
    code: 'node_out_of_range',
    message: expect.stringContaining('inputs.nodes[3, 1]'),
  });
});

it('one row of extreme size is computed in double, or refused if its result does not fit', async () => {
  const run = await pinnedRunner();
  const problem = makeProblem({ ...recipe, operation: 'adjoint' });
  const scaled = (factor: number) => ({
    ...problem,
    data: inSingle(mapValues(problem.data, (value, place) => (place < 70_000 ? value * factor : value))),
  });
  const settings = { precision: 'single', tolerance: 1e-4 } as const;
  for (const factor of [1e-30, 1e30]) {
    const outcome = await run(scaled(factor), settings);
    expect(outcome.settings.arithmetic).toBe('double');
    expectWithin(outcome, exactSum(scaled(factor)), 1e-4);
  }
  await expect(run(scaled(1e37), settings)).rejects.toMatchObject({ code: 'result_overflow' });
  const huge = { ...problem, data: mapValues(problem.data, (value) => value * 1e307) };
  await expect(run(huge)).rejects.toMatchObject({ code: 'result_overflow' });
});
