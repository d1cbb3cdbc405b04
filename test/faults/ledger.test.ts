/** A Redis that is full, and records that are damaged. */
import { Redis } from 'ioredis';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { expectProblem, expectStatus } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { killAll, type Settings, startCluster, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const small = transform();
const held = { ...small.inline, ...faults.hold };

async function startWithApi(settings: Settings = {}) {
  const cluster = await startCluster({ ...withFaults, ...settings });
  const redis = new Redis(cluster.settings.NFFT_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const api = await cluster.api();
  return { cluster, redis: redis.on('error', () => {}), api, caller: api.caller };
}

test('at maxmemory new work is refused by name, and all else goes on', async () => {
  const { cluster, redis, api, caller } = await startWithApi();
  await cluster.worker();
  const running = await caller.accept(held);
  await untilRunning(caller, running);
  const [queued, canceled, deleted] = (await caller.acceptBatch(Array(3).fill(small.inline))).jobs;
  const brief = (await cluster.api({ NFFT_RETENTION_SECONDS: 2 })).caller;
  const { nodes } = await brief.store({ nodes: small.files().nodes });
  await redis.config('SET', 'maxmemory', 1);

  const before = api.files();
  for (const answer of [
    await caller.submit(small.inline),
    await caller.call('POST', '/v1/arrays', small.files().nodes),
  ])
    expectProblem(answer, 503, 'queue_unavailable', /maxmemory/);
  expect(before).toEqual(expect.arrayContaining(api.files()));
  expectStatus(await caller.cancel(canceled.id), 200);
  expectStatus(await caller.call('DELETE', `/v1/jobs/${deleted.id}`), 204);
  await until(() => !api.files().includes(`${nodes.id}.npy`));
  await cluster.worker();
  release(api);
  for (const id of [running, queued.id]) expectClose(await caller.output(await caller.ended(id)), small.exact());
});

test('a Redis that queued jobs have filled takes new ones once those have run and expired', async () => {
  const { cluster, redis, caller: lasting } = await startWithApi();
  const spec = { ...small.spec, inputs: await lasting.store(small.files()) };
  const { caller } = await cluster.api({ NFFT_RETENTION_SECONDS: 1 });
  const usedBytes = async () => Number((await redis.info('memory')).match(/used_memory:(\d+)/)?.[1]);
  // The room is for the workers' connections and scripts.
  const limit = (await usedBytes()) + 2e6;
  const { id } = await caller.acceptBatch(Array(3000).fill(spec));
  await redis.config('SET', 'maxmemory', limit);
  expectProblem(await caller.submit(small.inline), 503, 'queue_unavailable', /maxmemory/);
  await cluster.worker();
  await until(async () => (await caller.get(`/v1/batches/${id}?limit=0`)).status === 404);
  await until(async () => (await caller.submit(small.inline)).status === 202);
});

test('damaged records are logged, and hold up no other job', async () => {
  const { cluster, redis, api, caller } = await startWithApi();
  const keyOf = ({ id }) => `{nfft}:job:${id}`;
  const late = { ...small.inline, deadlineMs: 2000 };
  const { id, jobs } = await caller.acceptBatch([small.inline, small.inline, small.inline, small.inline]);
  const [gone, lateGone, lateSound] = (await caller.acceptBatch([small.inline, late, late])).jobs;
  await redis
    .multi()
    .hset(keyOf(jobs[0]), 'keepMs', 'x', 'attempts', '')
    .hdel(keyOf(jobs[1]), 'inputs')
    .hset(keyOf(jobs[2]), 'spec', '{')
    .del(keyOf(gone))
    .set(keyOf(lateGone), 'x')
    .exec();
  expect((await caller.ended(lateSound.id)).error.code).toBe('deadline_exceeded');
  await api.printed(new RegExp(`damaged record, ${lateGone.id}.*WRONGTYPE`));

  const worker = await cluster.worker();
  const ended = (await caller.endedBatch(id)).jobs;
  expect(ended.map(({ error }) => error?.code)).toEqual([undefined, 'internal_error', 'internal_error', undefined]);
  expectClose(await caller.output(await caller.run(small.inline)), small.exact());
  await worker.printed(new RegExp(`damaged record, ${jobs[0].id}: keepMs`));
  await until(async () => (await caller.get('/v1/workers')).body.queuedJobs === 0);
});

test('an error in a script is not an outage: it is logged with its cause, and not tried for ever', async () => {
  const { cluster, redis, api, caller } = await startWithApi();
  await redis.set('{nfft}:jobs:canceled:local', 'x');
  expectProblem(await caller.get('/v1/jobs?status=canceled'), 500, 'internal_error');
  await api.printed(/script nfft:list-jobs failed.*WRONGTYPE/);

  const worker = await cluster.worker();
  const id = await caller.accept(held);
  await untilRunning(caller, id);
  await redis.set('{nfft}:jobs:completed:local', 'x');
  release(api);
  expect((await caller.ended(id)).error.code).toBe('internal_error');
  await worker.printed(new RegExp(`${id}.*WRONGTYPE`));
});
