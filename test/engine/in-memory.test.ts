import { expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { operations } from '../../src/spec/operations/index.js';
import { relativeDifference } from './exact.js';
import { sharedEngine, stage } from './harness.js';
import { makeProblem, mapValues, noise, realNoise } from './problems.js';
import { line, solve, solveInMemory } from './solvers.js';

const engine = sharedEngine();
const random = new Random(8);
const modes = [40, 31];
const { nodes } = makeProblem({ operation: 'forward', modes, count: 20_000 });
const samples = noise([2, 20_000], random);
const weights = mapValues(realNoise([20_000], random), Math.abs);
const observation = { uvw: mapValues(realNoise([2000, 3], random), (value) => 20 * value), channels: line([1e8, 2e8]) };

const cases = {
  forward: [{ verify: 50 }, { nodes, coefficients: { ...noise([3, ...modes], random), fortranOrder: true } }],
  adjoint: [
    { modes, verify: 50 },
    { nodes, samples, weights },
  ],
  normal: [{}, { nodes, weights, coefficients: noise(modes, random), sensitivities: noise([2, ...modes], random) }],
  type3: [{ verify: 50 }, { nodes, samples, targets: mapValues(nodes, (value) => 30 * value) }],
  density: [{ modes }, { nodes }],
  inverse: [{ iterations: 1001 }, { nodes, samples, weights, sensitivities: noise([2, ...modes], random) }],
  periodogram: [
    { frequencies: { start: 0.01, step: 0.01, count: 300 }, power: true, peaks: 1 },
    {
      times: realNoise([2020], random),
      values: realNoise([2020], random),
      offsets: line(Array.from({ length: 102 }, (_, curve) => 20 * curve)),
    },
  ],
  image: [
    { pixelSize: 4e-3, verify: 50 },
    { ...observation, visibilities: noise([2000, 2], random), model: realNoise([16, 12], random) },
  ],
  predict: [
    { pixelSize: 4e-3, verify: 50 },
    { ...observation, image: realNoise([2, ...modes], random) },
  ],
} as const;

it.each(operations.map(({ name }) => name))(
  '%s gives from memory to memory what it gives on files',
  async (operation) => {
    const [fields, arrays] = cases[operation];
    const spec = { operation, ...fields };
    const [inMemory, onFiles] = [await solveInMemory(engine, spec, arrays), await solve(engine, spec, arrays)];
    expect(Object.keys(inMemory.outputs)).toEqual(Object.keys(onFiles.outputs));
    const [first] = Object.keys(onFiles.outputs);
    expect(relativeDifference(inMemory.outputs[first], onFiles.outputs[first])).toBeLessThan(1e-9);
    for (const [name, { real }] of Object.entries(onFiles.outputs)) {
      expect(inMemory.outputs[name].real[0], name).toEqual(
        Number.isNaN(real[0]) ? real[0] : expect.closeTo(real[0], 7),
      );
    }
    expect(inMemory.report.measuredError ?? 0).toBeLessThan(1e-6);
  },
);

it('refuses memory that is too short for an array', async () => {
  const { request } = stage(makeProblem({ operation: 'adjoint', modes, count: 100 })).prepare();
  const memory = new Uint8Array(100);
  await expect(engine.run({ ...request, outputs: { coefficients: { memory, offset: 0 } } })).rejects.toMatchObject({
    code: 'invalid_input',
    field: 'outputs.coefficients',
  });
  const inputs = { ...request.inputs, nodes: { ...request.inputs.nodes, memory } };
  await expect(engine.run({ ...request, inputs })).rejects.toMatchObject({
    code: 'invalid_input',
    field: 'inputs.nodes',
  });
});
