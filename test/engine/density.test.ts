import { describe, expect, it } from 'vitest';
import { relativeDifference } from './exact.js';
import { ownEngine, sharedEngine } from './harness.js';
import { makeProblem, mapValues, nodesFrom, type Values } from './problems.js';
import { solve } from './solvers.js';

const engine = sharedEngine();

async function weightsOf(nodes: Values, modes: number[], spec = {}) {
  return (await solve(engine, { operation: 'density', modes, ...spec }, { nodes })).outputs.weights;
}

function indicesOf(flat: number, sizes: number[]) {
  return sizes.map((size, axis) => Math.floor(flat / sizes.slice(axis + 1).reduce((a, b) => a * b, 1)) % size);
}

/** A Gaussian blob, off centre. */
function smoothImage(modes: number[]): Values {
  const real = new Float64Array(modes.reduce((a, b) => a * b)).map((_, flat) => {
    const distances = indicesOf(flat, modes).map((index, axis) => (index / modes[axis] - 0.55) / 0.12);
    return Math.exp(-(Math.hypot(...distances) ** 2) / 2);
  });
  return { shape: modes, real, imag: new Float64Array(real.length) };
}

describe.each([[[50]], [[24, 17]], [[9, 1, 12]], [[6, 7, 8]], [[2]], [[16, 3]], [[2, 9, 3]]])(
  'on %j modes',
  (modes) => {
    it.each([0, 0.25, 0.3])('each node of a full lattice, shifted by %d, gets an equal share', async (shift) => {
      const count = modes.reduce((a, b) => a * b);
      const nodes = nodesFrom(count, modes.length, (node, axis) => indicesOf(node, modes)[axis] + shift);
      const weights = await weightsOf(nodes, modes, { units: 'pixels' });
      expect(weights.shape).toEqual([count]);
      for (const weight of weights.real) expect(Math.abs(weight * count - 1)).toBeLessThan(1e-6);
    });
  },
);

it.each([41, 50, 60, 80, 130])('a finer lattice of %i nodes on 40 modes gets equal shares too', async (count) => {
  const nodes = nodesFrom(count, 1, (node) => node);
  const weights = await weightsOf(nodes, [40], { period: count });
  for (const weight of weights.real) expect(Math.abs(weight * count - 1)).toBeLessThan(0.01);
});

it.each([
  { modes: [64, 64], count: 128 * 101, layout: 'radial' },
  { modes: [20, 20, 20], count: 40 * 700, layout: 'radial' },
  { modes: [40, 30], count: 12_000, layout: 'uniform' },
] as const)(
  'makes the adjoint undo the forward on a smooth image: $layout $modes',
  async ({ modes: sizes, ...recipe }) => {
    const modes = [...sizes];
    const { nodes } = makeProblem({ operation: 'forward', modes, ...recipe });
    const coefficients = smoothImage(modes);
    const { samples } = (await solve(engine, { operation: 'forward' }, { nodes, coefficients })).outputs;
    const weights = await weightsOf(nodes, modes);
    const back = await solve(engine, { operation: 'adjoint', modes }, { nodes, samples, weights });
    expect(Math.min(...weights.real)).toBeGreaterThan(0);
    expect(relativeDifference(back.outputs.coefficients, coefficients)).toBeLessThan(0.05);
  },
);

it('halves the weights of nodes that come twice, and keeps their axes', async () => {
  const { nodes } = makeProblem({ operation: 'forward', modes: [16, 16], count: 500 });
  const once = await weightsOf(nodes, [16, 16]);
  const twice = await weightsOf({ shape: [2, 500, 2], real: Float64Array.of(...nodes.real, ...nodes.real) }, [16, 16]);
  expect(twice.shape).toEqual([2, 500]);
  const second = { shape: [500], real: twice.real.slice(500) };
  expect(
    relativeDifference(
      mapValues(second, (weight) => 2 * weight),
      once,
    ),
  ).toBeLessThan(1e-9);
});

it('takes no nodes, and a single mode', async () => {
  expect(
    (
      await weightsOf(
        nodesFrom(0, 2, () => 0),
        [8, 8],
      )
    ).shape,
  ).toEqual([0]);
  expect([
    ...(
      await weightsOf(
        nodesFrom(4, 1, (node) => node / 10),
        [1],
      )
    ).real,
  ]).toEqual([0.25, 0.25, 0.25, 0.25]);
});

it('refuses a grid that does not fit', async () => {
  const job = solve(
    ownEngine({ memoryBytes: 1e7 }),
    { operation: 'density', modes: [700, 700] },
    { nodes: nodesFrom(5, 2, () => 0) },
  );
  await expect(job).rejects.toMatchObject({ code: 'out_of_memory', field: 'modes' });
});
