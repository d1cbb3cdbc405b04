import { describe, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { exactSum } from './exact.js';
import { expectFastAndRight, expectWithin, sharedEngine, transform } from './harness.js';
import { bothWays, inSingle, makeProblem, nodesFrom, smallModes, someNodes } from './problems.js';

const engine = sharedEngine();
const units = ['cycles', 'radians', 'pixels'] as const;
const periodOf = (unit: (typeof units)[number], length: number) =>
  ({ cycles: 1, radians: 2 * Math.PI, pixels: length })[unit];

describe.each(bothWays(smallModes))('$operation on $modes', ({ operation, modes }) => {
  it.each([
    { sign: 1, modeOrder: 'centered' },
    { sign: 1, modeOrder: 'fft' },
    { sign: -1, modeOrder: 'centered' },
    { sign: -1, modeOrder: 'fft' },
  ] as const)('follows sign $sign in $modeOrder order, by both methods', async (convention) => {
    await expectFastAndRight(engine, makeProblem({ operation, modes, ...convention }), { tolerance: 1e-9 });
    const small = makeProblem({ operation, modes, count: 100, ...convention });
    expectWithin(await transform(engine, small, { method: 'direct' }), exactSum(small), 1e-14);
  });

  it.each(units)('reads nodes of several periods in %s without rounding them', async (unit) => {
    const random = new Random(1);
    const nodes = nodesFrom(someNodes, modes.length, (_, axis) => 3 * random.normal() * periodOf(unit, modes[axis]));
    await expectFastAndRight(engine, makeProblem({ operation, modes, nodes, units: unit }), { tolerance: 1e-13 });
    const single = makeProblem({ operation, modes, nodes: inSingle(nodes), units: unit, single: true });
    await expectFastAndRight(engine, single, { precision: 'single', tolerance: 1e-5 });
  });

  it.each(units)('folds huge and tiny nodes in %s', async (unit) => {
    const random = new Random(2);
    const magnitude = () => (random.below(8) === 0 ? 10 ** (random.below(616) - 308) : random.logUniform(1, 1e13));
    const nodes = nodesFrom(someNodes, modes.length, () => (2 * random.uniform() - 1) * magnitude());
    await expectFastAndRight(engine, makeProblem({ operation, modes, nodes, units: unit }), { tolerance: 1e-12 });
    const few = makeProblem({
      operation,
      modes,
      units: unit,
      nodes: nodesFrom(300, modes.length, (node) => nodes.real[node]),
    });
    expectWithin(await transform(engine, few, { method: 'direct' }), exactSum(few), 1e-14);
  });

  it('takes mode k as the frequency k/period, however many periods away a node lies', async () => {
    const random = new Random(4);
    const period = [86_400.1, 0.003, 7].slice(0, modes.length);
    const periods = () => (random.below(4) === 0 ? 1e9 * random.normal() : random.uniform());
    const nodes = nodesFrom(someNodes, modes.length, (_, axis) => periods() * period[axis]);
    await expectFastAndRight(engine, makeProblem({ operation, modes, nodes, period }), { tolerance: 1e-12 });
  });

  it('does not take the cached nodes of another period', async () => {
    for (const length of [1.5, 2.5]) {
      const problem = makeProblem({ operation, modes, period: modes.map(() => length) });
      await expectFastAndRight(engine, problem, { tolerance: 1e-6, nodesId: `periods ${modes.join()}` });
    }
  });

  it('takes nodes up to ±0.501 when no unit is stated', async () => {
    const random = new Random(3);
    const nodes = nodesFrom(
      someNodes,
      modes.length,
      (node) => [0.501, -0.501][node] ?? 1.002 * (random.uniform() - 0.5),
    );
    await expectFastAndRight(engine, makeProblem({ operation, modes, nodes }), { tolerance: 1e-9 });
  });
});
