import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { expectProblem, expectStatus } from '../support/caller.js';
import { startCluster, until } from '../support/processes.js';
import { transform } from '../support/transforms.js';

const small = transform();

test('arrays outlive their time while a job needs them, and in the end nothing is left', async () => {
  const cluster = await startCluster();
  const api = await cluster.api({ NFFT_RETENTION_SECONDS: 4 });
  const { caller } = api;
  const inputs = await caller.store(small.files());
  const jobs = [{ ...small.spec, inputs }, small.inline];
  const batch = expectStatus(await caller.call('POST', '/v1/batches', { jobs }, { 'idempotency-key': 'k' }), 202);
  const { unused } = await caller.store({ unused: small.files().nodes });
  await until(async () => (await caller.get(`/v1/arrays/${unused.id}`)).status === 404);
  expectStatus(await caller.get(`/v1/arrays/${inputs.nodes.id}`), 200);

  const ended = caller.endedBatch(batch.id);
  await cluster.worker();
  expect((await ended).counts.completed).toBe(2);
  await until(() => api.files().length === 0);
  expectProblem(await caller.get(`/v1/jobs/${batch.jobs[0].id}`), 404, 'not_found');

  const redis = new Redis(cluster.settings.NFFT_REDIS_URL);
  const standing = /:(bull:.*|owner:local|sequence|last-upkeep|workers|worker-expiry|pools)$/;
  await until(async () => (await redis.keys('*')).every((key) => standing.test(key)));
  expect(await redis.hmget('{nfft}:owner:local', 'bytes', 'unfinished')).toEqual(['0', '0']);
  redis.disconnect();
});

test('the sweep takes orphans, and leaves recorded arrays and files that are not ours', async () => {
  const cluster = await startCluster();
  const first = await cluster.api();
  const { nodes } = await first.caller.store({ nodes: small.files().nodes });
  for (const name of ['mine.npy', `${randomUUID()}.npy`]) writeFileSync(join(cluster.folder, 'arrays', name), 'x');
  await (await cluster.api({ NFFT_ORPHAN_SECONDS: 1 })).printed(/Removed 1 orphaned/);
  expect(first.files().sort()).toEqual([`${nodes.id}.npy`, 'mine.npy']);
});
