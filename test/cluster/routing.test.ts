import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { sendHeartbeat } from '../../src/queue/fleet.js';
import { Ledger } from '../../src/queue/ledger.js';
import { poolOf, poolsServing } from '../../src/queue/routing.js';
import { expectProblem, wait } from '../support/caller.js';
import { faults, untilRunning, withFaults } from '../support/faults.js';
import { startCluster, until } from '../support/processes.js';
import { transform } from '../support/transforms.js';

const small = transform();

test.each([
  ['auto-0', ['cuda-16', 'cuda-80']],
  ['cpu-0', ['cpu-500']],
  ['cuda-17', ['cuda-80']],
  ['auto-81', ['cpu-500']],
  ['cuda-81', ['cuda-16', 'cuda-80']],
])('the lane %s goes to %j', (lane, pools) => {
  expect(poolsServing(lane, ['cuda-16', 'cuda-80', 'cpu-500'])).toEqual(pools);
});

test('like cards share a pool', () => {
  expect(poolOf('cuda', 70.1 * 2 ** 30)).toBe(poolOf('cuda', 71.9 * 2 ** 30));
});

test('`auto` waits for a GPU that is up, and falls to the CPU when it goes; `cuda` never does', async () => {
  const cluster = await startCluster({ NFFT_BACKEND: 'cpu' });
  const ledger = await Ledger.connect({ redisUrl: cluster.settings.NFFT_REDIS_URL }, pino({ level: 'silent' }));
  onTestFinished(() => ledger.close());
  // A GPU worker that is too busy to take anything.
  const worker = { id: 'busy', backend: 'cuda', settings: {}, startedAt: '' } as never;
  const announceGpu = (leaseMs: number) =>
    sendHeartbeat(ledger, { worker, pool: 'cuda-1024', draining: false, held: [], leaseMs });
  await announceGpu(600_000);
  const [{ caller }] = await Promise.all([cluster.api(), cluster.worker()]);

  const [auto, cuda] = [await caller.accept(small.inline), await caller.accept({ ...small.inline, backend: 'cuda' })];
  await caller.run({ ...small.inline, backend: 'cpu' });
  expect((await caller.job(auto)).status).toBe('queued');
  await announceGpu(1000);
  expect(await caller.ended(auto)).toMatchObject({ status: 'completed', device: { backend: 'cpu' } });
  await caller.run(small.inline);
  expect((await caller.job(cuda)).status).toBe('queued');
});

test('a job that does not fit one worker goes to a larger one, and is refused if there is none', async () => {
  const cluster = await startCluster(withFaults);
  const [{ caller }] = await Promise.all([cluster.api(), cluster.worker()]);
  const blocker = await caller.accept({ ...small.inline, ...faults.hold });
  const { device: large } = await untilRunning(caller, blocker);
  const lesser = await cluster.worker({ NFFT_MEMORY_BYTES: '48MiB' });

  const problem = transform({ modes: [1024, 1024], count: 2 });
  const spec = { ...problem.inline, window: { kind: 'gaussian', cutOff: 8 }, verify: 1000 };
  const id = await caller.accept(spec);
  await lesser.printed(/job returned to the queue/);
  await caller.cancel(blocker);
  const job = await caller.ended(id);
  expect(job).toMatchObject({ device: large, attempts: 1 });
  expect(job.report.measuredError).toBeLessThan(1e-6);
  expectProblem(await caller.submit({ ...spec, modes: [8000, 8000] }, undefined, wait), 422, 'out_of_memory');
});

test('heavy jobs of a large batch go one to a worker', async () => {
  const cluster = await startCluster(withFaults);
  const [{ caller }] = await Promise.all([cluster.api(), cluster.worker(), cluster.worker()]);
  const heavy = transform({ modes: [400, 400], count: 2 });
  const batch = await caller.acceptBatch(
    Array(1000).fill({ ...heavy.spec, ...faults.hold, inputs: await caller.store(heavy.files()) }),
  );
  const running = await Promise.all([0, 1].map((index) => untilRunning(caller, batch.jobs[index].id)));
  expect(running[0].device.worker).not.toBe(running[1].device.worker);
  expect((await caller.get(`/v1/batches/${batch.id}?limit=0`)).body.counts).toMatchObject({ running: 2, queued: 998 });
});

test('a worker with a heavy job leaves the others to whoever is free', async () => {
  const cluster = await startCluster(withFaults);
  const [{ caller }] = await Promise.all([cluster.api(), cluster.worker()]);
  const heavy = { ...transform({ modes: [400, 400], count: 2 }).inline, ...faults.hold };
  const batch = await caller.acceptBatch([...Array(40).fill(small.inline), heavy, heavy, heavy]);
  const counts = async () => (await caller.get(`/v1/batches/${batch.id}?limit=0`)).body.counts;
  await until(async () => (await counts()).completed === 40);
  await cluster.worker();
  const running = await Promise.all([40, 41].map((index) => untilRunning(caller, batch.jobs[index].id)));
  expect(running[0].device.worker).not.toBe(running[1].device.worker);
  expect(await counts()).toMatchObject({ running: 2, queued: 1 });
});
