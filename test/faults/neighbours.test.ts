import { afterEach, expect, test } from 'vitest';
import { expectStatus } from '../support/caller.js';
import { faults, preloading, withFaults } from '../support/faults.js';
import { killAll, startCluster } from '../support/processes.js';
import { transform } from '../support/transforms.js';

afterEach(killAll);

const sizes = { light: transform(), heavy: transform({ modes: [200_000], count: 20 }) };

test.each([
  ['crash', 'light', 'off'],
  ['crash', 'light', 'on'],
  ['crash', 'heavy', 'off'],
  ['crash', 'heavy', 'on'],
  ['hang', 'heavy', 'on'],
] as const)(
  'jobs that make their worker %s cost a %s neighbour one attempt at most, with overlap %s',
  async (fault, size, overlap) => {
    const cluster = await startCluster({ NFFT_OVERLAP: overlap, NFFT_HANG_SECONDS: 3 });
    // A job is in the worker's hands until its output is synced, long after it has left the device.
    const slowDisk = { ...withFaults, NODE_OPTIONS: preloading('inject-faults.js', 'slow-sync.js') };
    const [{ caller }] = await Promise.all([cluster.api(), cluster.worker(slowDisk)]);
    const guilty = fault === 'crash' ? [2, 4] : [2];
    const specs = Array.from({ length: 7 }, (_, index) => ({
      ...sizes[size].inline,
      ...(guilty.includes(index) && faults[fault]),
    }));
    const { jobs } = await caller.endedBatch((await caller.acceptBatch(specs)).id);
    expect(jobs).toMatchObject(
      specs.map((_, index) =>
        guilty.includes(index)
          ? { status: 'failed', attempts: 3, error: { code: 'worker_lost' } }
          : { status: 'completed', attempts: expect.toBeOneOf([1, 2]) },
      ),
    );
  },
);

test('a light job that hangs keeps back neither those computed before it, nor more than two groups', async () => {
  const cluster = await startCluster({ NFFT_OVERLAP: 'off' });
  const [{ caller }] = await Promise.all([cluster.api(), cluster.worker(withFaults)]);
  const specs = Array.from({ length: 60 }, (_, index) => ({ ...sizes.light.inline, ...(index === 20 && faults.hang) }));
  const { id } = await caller.acceptBatch(specs);
  const counts = async () => expectStatus(await caller.get(`/v1/batches/${id}?limit=0`), 200).counts;
  await expect.poll(async () => (await counts()).completed, { timeout: 30_000 }).toBeGreaterThan(0);
  await expect.poll(async () => (await counts()).queued, { timeout: 30_000 }).toBe(12);
});
