import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { EngineGroup } from '../../src/workers/engine-group.js';
import { exactSum } from './exact.js';
import { addon, type Config, expectFastAndRight, expectWithin, ownEngine, stage, transform } from './harness.js';
import { bothWays, largeModes, makeProblem, manyNodes, mapValues, smallModes } from './problems.js';

function twoEngines(config?: Config) {
  const first = ownEngine(config);
  const second = new addon.Engine(first);
  onTestFinished(() => second.close());
  return [first, second];
}

const small = makeProblem({ operation: 'adjoint', modes: smallModes[1] });

it.each([undefined, 3e6])(
  'two engines are right on many jobs at once, with a cache of %s bytes',
  async (cacheBytes) => {
    const engines = twoEngines({ cacheBytes, options: { DEBUG: cacheBytes !== undefined } });
    const jobs = bothWays(largeModes).map((recipe) => {
      const problem = makeProblem({ ...recipe, count: manyNodes / 2, batch: 3 });
      return { files: stage(problem), reference: exactSum(problem), nodesId: recipe.modes.join() };
    });
    const runAll = async (engine: (typeof engines)[0], which: number) => {
      for (let round = 0; round < 4 * jobs.length; round++) {
        const { files, reference, nodesId } = jobs[(round * (1 + 4 * which)) % jobs.length];
        const precision = round < 2 * jobs.length ? 'single' : 'double';
        expectWithin(await files.run(engine, { precision, tolerance: 1e-4, nodesId }), reference, 1e-4);
      }
    };
    await Promise.all(engines.map(runAll));
  },
);

it('a second engine finds the plans of the first engine, and outlives it', async () => {
  const [first, second] = twoEngines();
  const settings = { tolerance: 1e-6, nodesId: 'stored' };
  await transform(first, small, settings);
  first.close();
  expect((await expectFastAndRight(second, small, settings)).settings.cached).toBe(true);
});

describe('while one engine computes', () => {
  async function startEndless() {
    const [busy, other] = twoEngines();
    await transform(other, small, { nodesId: 'stored' });

    const { request } = stage(makeProblem({ operation: 'adjoint', modes: [40, 40, 40], count: 300_000 })).prepare();
    const steps = { count: 0 };
    const endless = busy
      .run(
        {
          ...request,
          operation: 'density',
          iterations: 100_000,
          outputs: { weights: request.outputs.coefficients },
        } as never,
        () => steps.count++,
      )
      .catch((error) => error.code);
    const moreSteps = (least = steps.count + 3) =>
      expect.poll(() => steps.count, { timeout: 120_000 }).toBeGreaterThan(least);
    await moreSteps();
    return { busy, other, endless, moreSteps };
  }

  it('the other loads and checks the next job', async () => {
    const { other, moreSteps } = await startEndless();
    const spoiled = { ...small, data: mapValues(small.data, (value, at) => (at === 39_999 ? Number.NaN : value)) };
    await expect(transform(other, spoiled, { nodesId: 'stored' })).rejects.toMatchObject({ code: 'non_finite_input' });
    await moreSteps();
  });

  it('a call on the other is refused at the end of its patience', async () => {
    const { other, moreSteps } = await startEndless();
    const call = other.run(stage(small).prepare().request, undefined, { patienceMs: 50, maySplit: false });
    await expect(call).rejects.toMatchObject({ code: 'call_refused' });
    await moreSteps();
  });

  it('the other waits to compute, and each is canceled by itself', async () => {
    const { busy, other, endless, moreSteps } = await startEndless();
    const waiting = transform(other, small).catch((error) => error.code);
    await moreSteps();
    other.cancel();
    expect(await waiting).toBe('canceled');

    const next = expectFastAndRight(other, small, { tolerance: 1e-6 });
    await moreSteps();
    busy.cancel();
    expect(await endless).toBe('canceled');
    await next;
  });
});

it('jobs that each need most of the memory all finish in a group of two engines', async () => {
  const group = new EngineGroup(twoEngines({ memoryBytes: 8e6 }), 1e6, () => {});
  const problem = makeProblem({ operation: 'adjoint', modes: smallModes[1], count: 20_000, batch: 41 });
  const [files, reference] = [stage(problem), exactSum(problem)];
  const runOne = async (id: string) => {
    const { request, read } = files.prepare();
    const result = await group.run({ id, signal: new AbortController().signal, onProgress() {} }, request);
    expectWithin({ ...result, values: read() }, reference, 1e-6);
    expect(result.peakBytes).toBeGreaterThan(4e6);
  };
  await Promise.all(Array.from({ length: 6 }, (_, job) => runOne(String(job))));
});

it('a job is not hung while it waits for another, but is once many have passed it', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const hung: string[] = [];
  const engine = { run: ({ ms }) => new Promise((done) => ms && setTimeout(done, ms)) };
  const group = new EngineGroup([engine, engine] as never, 1000, (id) => hung.push(id));
  const run = (id: string, ms?: number) =>
    group.run({ id, signal: new AbortController().signal, onProgress() {} }, { ms } as never);
  void run('stuck');
  for (let job = 0; job < 50; job++) void run('passing', 900);
  await vi.advanceTimersByTimeAsync(5000);
  expect(hung).toEqual([]);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(hung).toEqual(['stuck']);
});
