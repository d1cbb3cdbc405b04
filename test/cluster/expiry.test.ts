import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { expectProblem, expectStatus } from '../support/caller.js';
import { faults, release, withFaults } from '../support/faults.js';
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
  const standing =
    /:(bull:.*|owner:local|sequence|last-upkeep|last-recovery|backlog|downtime|store.*|orphans|workers|worker-expiry|pools)$/;
  await until(async () => (await redis.keys('*')).every((key) => standing.test(key)));
  expect(await redis.hmget('{nfft}:owner:local', 'bytes', 'unfinished')).toEqual(['0', '0']);
  redis.disconnect();
});

test('nothing of a batch expires before its end, from which its time then counts', async () => {
  const cluster = await startCluster({ ...withFaults, NFFT_RETENTION_SECONDS: 4 });
  const [api] = await Promise.all([cluster.api(), cluster.worker()]);
  const { caller } = api;
  const stored = await caller.store({ nodes: small.files().nodes });
  const jobs = [
    { ...small.inline, inputs: { ...small.inline.inputs, ...stored } },
    // Light jobs reach the engine in any order. This one is heavy, so it cannot hold up the first.
    { ...small.inline, ...faults.hold, modes: [400, 400] },
  ];
  const submit = async () =>
    expectStatus(await caller.call('POST', '/v1/batches', { jobs }, { 'idempotency-key': 'k' }), 202);
  const batch = await submit();
  const first = await caller.ended(batch.jobs[0].id);
  expect(first.status).toBe('completed');
  const arrays = [...Object.values(first.spec.inputs), first.outputs.coefficients] as { id: string }[];
  const paths = [`/v1/jobs/${first.id}`, ...arrays.map(({ id }) => `/v1/arrays/${id}?format=json`)];
  const expiries = () =>
    Promise.all(paths.map(async (path) => Date.parse(expectStatus(await caller.get(path), 200).expiresAt)));

  const { later } = await caller.store({ later: small.files().nodes });
  await until(async () => (await caller.get(`/v1/arrays/${later.id}`)).status === 404);
  const askedAt = Date.now();
  expect(Math.min(...(await expiries()))).toBeGreaterThan(askedAt + 3990);
  expect(await submit()).toEqual(batch);

  release(api);
  const last = await caller.ended(batch.jobs[1].id);
  expect(Date.parse(last.expiresAt) - Date.parse(last.finishedAt)).toBeGreaterThan(3990);
  expect(await expiries()).toEqual(paths.map(() => Date.parse(last.expiresAt)));
  await until(async () => (await caller.get(paths[0])).status === 404);
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(last.expiresAt));
  expectProblem(await caller.get(`/v1/batches/${batch.id}`), 404, 'not_found');
  await until(() => api.files().length === 0);
});

test('time with no API does not count, though Redis and a worker stay up', async () => {
  const cluster = await startCluster({ NFFT_RETENTION_SECONDS: 6 });
  const [before] = await Promise.all([cluster.api(), cluster.worker()]);
  const batch = await before.caller.endedBatch((await before.caller.acceptBatch([small.inline])).id);
  const job = await before.caller.run(small.inline);
  const { nodes } = await before.caller.store({ nodes: small.files().nodes });
  await before.kill();
  await sleep(7000);

  const { caller } = await cluster.api();
  expect(Date.parse((await caller.job(job.id)).expiresAt) - Date.parse(job.expiresAt)).toBeGreaterThan(7000);
  expectStatus(await caller.get(`/v1/arrays/${nodes.id}`), 200);
  for (const each of [job, (await caller.endedBatch(batch.id)).jobs[0]]) await caller.output(each);
  await until(() => before.files().length === 0);
});
