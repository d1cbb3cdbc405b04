import { describe, expect, it } from 'vitest';
import { exactSum, relativeDifference } from './exact.js';
import { expectFastAndRight, expectWithin, ownEngine, stage, transform } from './harness.js';
import { bothWays, largeModes, makeProblem, manyNodes, mapValues, operations, smallModes } from './problems.js';

describe('the plan cache', () => {
  it.each(bothWays(largeModes))('spares a second $operation on $modes its planning and sorting', async (recipe) => {
    const engine = ownEngine();
    const settings = { tolerance: 1e-6, nodesId: 'stored' };
    const first = await expectFastAndRight(engine, makeProblem({ ...recipe, count: manyNodes }), settings);
    const before = engine.stats();
    const problem = makeProblem({ ...recipe, count: manyNodes });
    const second = await expectFastAndRight(engine, { ...problem, data: mapValues(problem.data, Math.cbrt) }, settings);
    expect([first.settings.cached, second.settings.cached]).toEqual([false, true]);
    expect(first.timings).toHaveProperty('plan');
    expect(Object.keys(second.timings).filter((step) => step === 'plan' || step === 'sort')).toEqual([]);
    expect(engine.stats()).toMatchObject({ cacheHits: before.cacheHits + 1, cacheMisses: before.cacheMisses });
  });

  it('never serves a job the plan of other settings', async () => {
    const engine = ownEngine();
    const variants = [
      {},
      { sign: -1 },
      { modeOrder: 'fft' },
      { units: 'radians' },
      { units: 'pixels' },
      { modes: [72, 61] },
      { modes: [72, 61], units: 'pixels' },
      { batch: 3 },
      { weighted: true },
      { operation: 'forward' },
    ] as const;
    for (const variant of variants) {
      const problem = makeProblem({ operation: 'adjoint', modes: [61, 72], ...variant } as never);
      const [files, reference] = [stage(problem), exactSum(problem)];
      for (const [precision, tolerance] of [
        ['single', 1e-2],
        ['double', 1e-2],
        ['single', 1e-5],
        ['double', 1e-11],
      ] as const) {
        expectWithin(await files.run(engine, { precision, tolerance, nodesId: 'stored' }), reference, tolerance);
      }
    }
  });

  it('does not let nodes that were folded once pass the range check', async () => {
    const engine = ownEngine();
    const problem = makeProblem({ operation: 'adjoint', modes: smallModes[1] });
    const wide = { ...problem, nodes: mapValues(problem.nodes, (value) => 4 * value) };
    await transform(engine, { ...wide, units: 'cycles' }, { nodesId: 'wide' });
    await expect(transform(engine, wide, { nodesId: 'wide' })).rejects.toMatchObject({ code: 'node_out_of_range' });
  });

  it('keeps no nodes that have no id', async () => {
    const engine = ownEngine();
    for (const seed of [1, 2]) {
      const problem = makeProblem({ operation: 'forward', modes: smallModes[1], seed });
      expect((await expectFastAndRight(engine, problem, { tolerance: 1e-6 })).settings.cached).toBe(false);
    }
  });

  it('stays within its budget by dropping the oldest', async () => {
    const cacheBytes = 8e6;
    const engine = ownEngine({ cacheBytes });
    const files = stage(makeProblem({ operation: 'adjoint', modes: smallModes[1] }));
    const isCached = async (id: number) => (await files.run(engine, { nodesId: `nodes-${id}` })).settings.cached;
    for (let id = 0; id < 40; id++) {
      await isCached(id);
      expect(engine.stats().cacheBytes).toBeLessThanOrEqual(cacheBytes);
    }
    expect([await isCached(39), await isCached(0)]).toEqual([true, false]);
  });
});

it('a result does not depend on earlier jobs', async () => {
  const jobs = bothWays([...smallModes, [60, 70]]).flatMap((recipe, index) =>
    (['single', 'double'] as const).map((precision) => {
      // Huge values left in a buffer would drown the small ones of the next job.
      const problem = makeProblem({ ...recipe, count: 10_000 + 9000 * index });
      const data = mapValues(problem.data, (value) => value * (precision === 'single' ? 1e20 : 1e-20));
      return { files: stage({ ...problem, data }), settings: { precision, tolerance: 1e-4 } };
    }),
  );
  const alone = [];
  for (const { files, settings } of jobs) {
    const fresh = ownEngine();
    alone.push(await files.run(fresh, settings));
    fresh.close();
  }
  const engine = ownEngine();
  for (const index of [...jobs.keys(), ...[...jobs.keys()].toReversed()]) {
    const { values, settings } = await jobs[index].files.run(engine, jobs[index].settings);
    expect(settings).toEqual(alone[index].settings);
    // Sums may be added in another order, and differ by rounding.
    expect(relativeDifference(values, alone[index].values)).toBeLessThan(
      settings.arithmetic === 'single' ? 1e-5 : 1e-7,
    );
  }
});

it('memory stays flat over 1,000 jobs with new nodes', async () => {
  const engine = ownEngine({ cacheBytes: 20e6 });
  const staged = operations.flatMap((operation) =>
    [19_000, 20_000, 21_000].map((count) =>
      stage(makeProblem({ operation, modes: smallModes[1], count })).prepare({ tolerance: 1e-3 }),
    ),
  );
  async function runJobs(first: number, count: number) {
    for (let job = first; job < first + count; job++) {
      const { request } = staged[job % staged.length];
      await engine.run({
        ...request,
        inputs: { ...request.inputs, nodes: { ...request.inputs.nodes, id: `nodes-${job}` } },
      });
    }
    return { used: engine.stats().usedBytes, resident: process.memoryUsage.rss() };
  }
  const warm = await runJobs(0, 200);
  const later = await runJobs(200, 1000);
  expect(later.used).toBeLessThan(warm.used + 2e6);
  // The nodes alone of these jobs come to 320 MB.
  expect(later.resident).toBeLessThan(warm.resident + 40e6);
});

describe.each(bothWays(smallModes))('$operation on $modes under a small memory limit', (recipe) => {
  const memoryBytes = 8e6;

  it.each([
    { what: 'its batch', count: 20_000, batch: 41 },
    { what: 'its nodes', count: 500_001, batch: 1 },
    { what: 'both', count: 300_001, batch: 3 },
  ])('splits $what', async ({ count, batch }) => {
    const problem = makeProblem({ ...recipe, count, batch, weighted: true });
    const whole = await transform(ownEngine(), problem, { tolerance: 1e-7 });
    const split = await expectFastAndRight(ownEngine({ memoryBytes }), problem, { tolerance: 1e-6, verify: 50 });
    expect([whole.settings.parts, Math.min(split.settings.parts, 2)]).toEqual([1, 2]);
    expect(split.peakBytes).toBeLessThanOrEqual(memoryBytes);
    expect(relativeDifference(split.values, whole.values)).toBeLessThan(1.1e-6);
    expect(split.report.measuredError).toBeLessThan(2e-6);
  });
});
