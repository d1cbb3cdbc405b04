import { describe, expect, it } from 'vitest';
import { type Layout, layouts } from '../../bench/layouts.js';
import { Random } from '../../bench/random.js';
import { bothFast, methodsOf, sharedEngine, stagePair, transform } from './harness.js';
import { inSingle, largeModes, makeProblem, manyNodes, nodesFrom, someNodes, type Values } from './problems.js';

const engine = sharedEngine();

/** The next number of this precision above (1) or below (-1); the value itself for 0. */
function nudge(value: number, direction: number, precision: 'single' | 'double') {
  if (value === 0) return direction * (precision === 'single' ? 2 ** -149 : Number.MIN_VALUE);
  const step = direction * Math.sign(value);
  if (precision === 'single') {
    const cell = Float32Array.of(value);
    new Int32Array(cell.buffer)[0] += step;
    return cell[0];
  }
  const cell = Float64Array.of(value);
  new BigInt64Array(cell.buffer)[0] += BigInt(step);
  return cell[0];
}

const accuracies = [
  { precision: 'single', tolerance: 1e-4 },
  { precision: 'double', tolerance: 1e-6 },
  { precision: 'double', tolerance: 1e-12 },
] as const;

async function expectRightOn(modes: number[], nodes: Values) {
  const expectPairRight = stagePair({ modes, nodes });
  for (const settings of accuracies) expect(methodsOf(await expectPairRight(engine, settings))).toEqual(bothFast);
}

describe.each(largeModes.map((modes) => ({ modes })))('on $modes modes', ({ modes }) => {
  it.each(Object.keys(layouts) as Layout[])('the %s layout is right', async (layout) => {
    await expectRightOn(modes, makeProblem({ operation: 'forward', modes, layout, count: manyNodes }).nodes);
  });

  it.each(accuracies)('nodes on and beside the points of the grid are right at $tolerance', async (settings) => {
    const probe = makeProblem({ operation: 'adjoint', modes, count: manyNodes });
    const { grid } = (await transform(engine, probe, settings)).settings;
    const random = new Random(2);
    // Windows of odd and of even width change cell at whole and at half steps.
    const nodes = nodesFrom(manyNodes, modes.length, (_, axis) => {
      const point = (random.below(2 * grid![axis] + 1) - grid![axis]) / (2 * grid![axis]);
      return nudge(point, random.below(3) - 1, settings.precision);
    });
    const stored = settings.precision === 'single' ? inSingle(nodes) : nodes;
    const outcomes = await stagePair({ modes, nodes: stored })(engine, settings);
    expect(outcomes[1].settings.grid).toEqual(grid);
  });

  it('a lattice with a node at each point of the grid is right', async () => {
    const settings = { tolerance: 1e-6 };
    const { grid } = (await transform(engine, makeProblem({ operation: 'adjoint', modes, count: manyNodes }), settings))
      .settings;
    const random = new Random(3);
    const nodes = nodesFrom(
      manyNodes,
      modes.length,
      (_, axis) => (random.below(grid![axis]) - (grid![axis] >> 1)) / grid![axis],
    );
    const outcomes = await stagePair({ modes, nodes })(engine, settings);
    expect(outcomes[1].settings.grid).toEqual(grid);
  });

  it.each([
    { precision: 'single', count: someNodes },
    { precision: 'double', count: manyNodes },
  ] as const)(
    '$count $precision nodes at ±0.5, at 0 and one ulp either side are right',
    async ({ precision, count }) => {
      const random = new Random(4);
      const nodes = nodesFrom(count, modes.length, () =>
        random.below(4) === 0
          ? random.uniform() - 0.5
          : nudge(random.pick([-0.5, 0, 0.5]), random.below(3) - 1, precision),
      );
      await expectRightOn(modes, precision === 'single' ? inSingle(nodes) : nodes);
    },
  );
});
