import { afterEach, expect, test } from 'vitest';
import { expectStatus } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { killAll, startCluster, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const heavy = transform({ modes: [200_000], count: 20 });
const held = { ...heavy.inline, ...faults.hold };

async function start(workers: number) {
  const cluster = await startCluster({
    ...withFaults,
    NFFT_OVERLAP: 'on',
    NFFT_HANG_SECONDS: 3,
    NFFT_LEASE_SECONDS: 6,
  });
  const [api] = await Promise.all([cluster.api(), ...Array.from({ length: workers }, () => cluster.worker())]);
  return { api, caller: api.caller };
}

test('a worker holds two heavy jobs from a queue, no third, and cancels each by itself', async () => {
  const { api, caller } = await start(1);
  const batch = await caller.acceptBatch([held, held, held, heavy.inline, ...Array(96).fill(transform().inline)]);
  const ids = batch.jobs.map(({ id }) => id);
  await untilRunning(caller, ids[1]);
  await until(async () => (await caller.job(ids[1])).progress?.done > 20);
  expect((await caller.job(ids[2])).status).toBe('queued');

  expectStatus(await caller.cancel(ids[0]), 200);
  await untilRunning(caller, ids[2]);
  release(api);
  const { jobs } = await caller.endedBatch(batch.id);
  expect(jobs.map(({ status, attempts }) => `${status} ${attempts}`)).toEqual([
    'canceled 1',
    ...Array(99).fill('completed 1'),
  ]);
  expectClose(await caller.output(jobs[1]), await caller.output(jobs[3]), 1e-12);
});

test('a worker leaves a second job to an idle one', async () => {
  const { caller } = await start(2);
  // Each learns of the other within 25 steps of a held job.
  const first = await caller.accept(held);
  await until(async () => (await caller.job(first)).progress?.done > 100);
  expectStatus(await caller.cancel(first), 200);
  const { jobs } = await caller.acceptBatch([held, held]);
  const running = await Promise.all(jobs.map(({ id }) => untilRunning(caller, id)));
  expect(new Set(running.map(({ device }) => device.worker)).size).toBe(2);
});
