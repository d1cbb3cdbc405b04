import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import type { Engine } from '../../src/workers/addon-types.js';
import { fractionBits, type Reference, relativeError, twoPi } from './exact.js';
import { ownEngine, sharedEngine } from './harness.js';
import { inSingle, nodesFrom, noise, type Values } from './problems.js';
import { solve, toFixed } from './solvers.js';

const engine = sharedEngine();
const bits = 128n;
const turnsPerRadian = (1n << (fractionBits + 2n * bits)) / twoPi;

interface Spec {
  tolerance?: number;
  units?: string;
  sign?: number;
  method?: string;
  verify?: number;
}
type Arrays = Record<'nodes' | 'samples' | 'targets', Values>;

/** 40 outputs from all over the batch, with phases reduced in integers. */
function exactValues({ nodes, samples, targets }: Arrays, { units, sign = 1 }: Spec): Reference {
  const [count, dimensions] = nodes.shape;
  const fixed = Array.from(nodes.real, (value) => toFixed(value, bits));
  const outputs = (samples.real.length / count) * targets.shape[0];
  return Array.from({ length: 40 }, (_, probe) => {
    const index = Math.round((probe * (outputs - 1)) / 39);
    const [vector, target] = [Math.floor(index / targets.shape[0]), index % targets.shape[0]];
    const frequencies = Array.from({ length: dimensions }, (_, axis) => {
      const frequency = toFixed(targets.real[target * dimensions + axis], bits);
      return units === 'radians' ? (frequency * turnsPerRadian) >> (2n * bits) : frequency;
    });
    let [real, imag] = [0, 0];
    for (let node = 0; node < count; node++) {
      let turns = 0n;
      for (let axis = 0; axis < dimensions; axis++) turns += frequencies[axis] * fixed[node * dimensions + axis];
      const angle = (sign * 2 * Math.PI * Number(BigInt.asIntN(64, turns >> (2n * bits - 64n)))) / 2 ** 64;
      const [re, im] = [samples.real[vector * count + node], samples.imag![vector * count + node]];
      real += re * Math.cos(angle) - im * Math.sin(angle);
      imag += re * Math.sin(angle) + im * Math.cos(angle);
    }
    return { index, real, imag };
  });
}

/** Points within 1 of `nodesAt`, and targets within `reach` of `targetsAt`. */
function problem(
  reach: number[],
  { nodesAt = 0.3, targetsAt = 0, batch = 1, nodes = 2000, targets = 60_000 } = {},
): Arrays {
  const random = new Random(7);
  const within = () => 2 * random.uniform() - 1;
  return {
    nodes: nodesFrom(nodes, reach.length, () => nodesAt + within()),
    targets: nodesFrom(targets, reach.length, (_, axis) => targetsAt + reach[axis] * within()),
    samples: noise([batch, nodes], random),
  };
}

async function expectRight(arrays: Arrays, spec: Spec, on: Engine = engine) {
  const result = await solve(on, { operation: 'type3', ...spec }, arrays);
  const error = relativeError(result.outputs.values, exactValues(arrays, spec));
  expect(error, JSON.stringify(result.settings)).toBeLessThanOrEqual(spec.tolerance ?? 1e-14);
  expect(result.settings.method).toBe(spec.method ?? 'fast');
  return result;
}

describe.each([[[3000]], [[20, 9]], [[2, 1, 3]]])('targets within %j', (reach) => {
  it.each([1e-2, 1e-6, 1e-12])('meet a tolerance of %d', (tolerance) => expectRight(problem(reach), { tolerance }));

  it('may lie far from the origin, as may the nodes', async () => {
    const arrays = problem(reach, { nodesAt: -2.45e6, targetsAt: 7.1e9, batch: 2 });
    await expectRight(arrays, { tolerance: 1e-11 });
    await expectRight(arrays, { tolerance: 1e-11, units: 'radians', sign: -1 });
  });

  it('may lie to one side, in single precision', async () => {
    const arrays = problem(reach, { nodesAt: 1.7, targetsAt: -1.3 * reach[0], batch: 3 });
    const { outputs } = await expectRight({ ...arrays, samples: inSingle(arrays.samples) }, { tolerance: 1e-4 });
    expect(outputs.values).toMatchObject({ shape: [3, 60_000] });
  });
});

it('meets the tolerance with all points at the ends of their ranges', async () => {
  const arrays = problem([30, 30]);
  const random = new Random(3);
  const atEnds = (radius: number) => (random.below(2) ? radius : -radius) * (1 - 0.01 * random.uniform());
  const [nodes, targets] = [nodesFrom(2000, 2, () => atEnds(1)), nodesFrom(60_000, 2, () => atEnds(30))];
  await expectRight({ ...arrays, nodes, targets }, { tolerance: 1e-7 });
});

it.each([[[40, 0, 5]], [[0]], [[1e-200, 1e-9]]])('takes targets that hardly vary: %j', (reach) =>
  expectRight(problem(reach, { targetsAt: reach[0] === 1e-200 ? 0 : 11.3 }), { tolerance: 1e-6 }),
);

it('sums exactly on request, and where that is cheaper', async () => {
  const arrays = problem([1e9, 1e9], { nodes: 300, targets: 50, batch: 2 });
  const asked = await expectRight(arrays, { method: 'direct', units: 'radians' });
  const chosen = await solve(engine, { operation: 'type3', units: 'radians' }, arrays);
  expect(chosen.outputs).toEqual(asked.outputs);
});

it('gives zeros for no nodes, and nothing for no targets', async () => {
  const none = await solve(engine, { operation: 'type3' }, problem([5], { nodes: 0, targets: 3 }));
  expect([...none.outputs.values.real, ...none.outputs.values.imag!]).toEqual([0, 0, 0, 0, 0, 0]);
  const nowhere = await solve(engine, { operation: 'type3' }, problem([5], { targets: 0 }));
  expect(nowhere.outputs.values.shape).toEqual([1, 0]);
});

it('splits the nodes, the targets and the batch to fit, and measures its own error', async () => {
  const memoryBytes = 8e6;
  const arrays = problem([200], { nodes: 10_000, targets: 17_000, batch: 3 });
  const result = await expectRight(arrays, { tolerance: 1e-6, verify: 30 }, ownEngine({ memoryBytes }));
  expect(result.settings.parts).toBeGreaterThanOrEqual(8);
  expect(result.peakBytes).toBeLessThanOrEqual(memoryBytes);
  expect(result.report.measuredError).toBeGreaterThan(1e-11);
  expect(result.report.measuredError).toBeLessThan(1e-6);
});

it('refuses a space-frequency product that no memory holds', async () => {
  const count = 4e6;
  const real = new Float64Array(count).map((_, index) => index);
  const points = { shape: [count], real };
  await expect(
    solve(engine, { operation: 'type3' }, { nodes: points, targets: points, samples: points }),
  ).rejects.toMatchObject({
    code: 'out_of_memory',
    message: expect.stringMatching(/span of the nodes times that of the targets/),
  });
});

it('refuses points near the end of the range of a double', async () => {
  const arrays = { ...problem([0]), nodes: nodesFrom(2000, 1, (node) => (node % 2 ? 1e308 : -1e308)) };
  await expect(solve(engine, { operation: 'type3' }, arrays)).rejects.toMatchObject({ code: 'invalid_input' });
});

it('names a target that is not finite', async () => {
  const arrays = problem([5, 5], { targets: 10 });
  arrays.targets.real[7] = Number.NaN;
  await expect(solve(engine, { operation: 'type3' }, arrays)).rejects.toThrow('inputs.targets[3, 1]');
});
