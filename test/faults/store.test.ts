import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { expectProblem, expectStatus, wait } from '../support/caller.js';
import { preloading } from '../support/faults.js';
import { canMount, withMount, withMountsOf } from '../support/mounts.js';
import { freePort, killAll, scratchFolder, start, startCluster, startRedis, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const small = transform();

const withSmallDisk = (folder: string) => withMount('-t', 'tmpfs', '-o', 'size=16m', 'none', folder);

test.skipIf(!canMount)('a disk that fills: clear errors, Redis lives, and deleting makes room', async () => {
  const folder = scratchFolder();
  const { caller } = await start('serve', { NFFT_DATA_DIR: folder, NFFT_MIN_FREE_BYTES: '2MB' }, withSmallDisk(folder));
  const file = encodeNpy({ shape: [1e6], real: new Float64Array(1e6) });
  const { id } = (await caller.store({ file })).file;
  expectProblem(await caller.call('POST', '/v1/arrays', file), 507, 'disk_full');
  const large = { ...small.inline, modes: [700, 700] };
  expectProblem(await caller.submit(large, undefined, wait), 507, 'disk_full');
  expectClose(await caller.output(await caller.run(small.inline)), small.exact());
  await caller.call('DELETE', `/v1/arrays/${id}`);
  await until(async () => (await caller.submit(large, undefined, wait)).status === 200);
});

test.skipIf(!canMount)(
  'uploads to several processes and outputs share the room, and those that fit succeed',
  async () => {
    const disk = scratchFolder();
    const cluster = await startCluster({ NFFT_STORE_URL: disk, NFFT_MIN_FREE_BYTES: '4MB' });
    const first = await start('api', cluster.settings, withSmallDisk(disk));
    const [second] = await Promise.all(
      (['api', 'worker'] as const).map((role) => start(role, cluster.settings, withMountsOf(first.child.pid))),
    );
    const file = encodeNpy({ shape: [625_000], real: new Float64Array(625_000) });
    const uploads = [first, second, first, second].map(({ url }) => {
      const { outgoing, answer } = rawRequest(`${url}/v1/arrays`, 'POST', { 'content-type': 'application/x-npy' });
      outgoing.write(file.subarray(0, 1000));
      return { outgoing, answer };
    });
    const statuses: unknown[] = [];
    for (const { answer } of uploads) void answer.then(({ status }) => statuses.push(status));
    // 12.8 MB may be used. Two uploads of 5 MB hold their room, though next to nothing of them has arrived.
    await until(() => statuses.length === 2, 30_000);
    const large = { ...small.inline, modes: [500, 500] };
    expectProblem(await first.caller.submit(large, undefined, wait), 507, 'disk_full');
    await first.caller.run(small.inline);

    for (const { outgoing } of uploads) outgoing.end(file.subarray(1000));
    await until(() => statuses.length === 4);
    expect(statuses).toEqual([507, 507, 201, 201]);
    await second.caller.store({ rest: encodeNpy({ shape: [300_000], real: new Float64Array(300_000) }) });
  },
);

test('the free space that is set aside is never used', async () => {
  const api = await (await startCluster()).api({ NFFT_MIN_FREE_BYTES: '1000TB' });
  expectProblem(await api.caller.submit(small.spec, small.files()), 507, 'disk_full', /has room for 0 bytes/);
  expect(api.files()).toEqual([]);
});

test('a write that fails in mid-upload is reported, and leaves no file', async () => {
  const { settings } = await startCluster();
  const api = await start('api', settings, ['sh', '-c', 'trap "" XFSZ; ulimit -f 1000; exec "$@"', 'sh']);
  const file = encodeNpy({ shape: [2e6], real: new Float64Array(2e6) });
  expectProblem(await api.caller.call('POST', '/v1/arrays', file), 503, 'store_unavailable', /EFBIG/);
  expectProblem(await api.caller.submit(small.spec, { nodes: file }), 503, 'store_unavailable', /EFBIG/);
  expect(api.files()).toEqual([]);
});

test('while the shared folder is gone uploads get 503 and jobs wait; both go on when it is back', async () => {
  const cluster = await startCluster();
  const [{ caller }, worker] = await Promise.all([cluster.api(), cluster.worker()]);
  const spec = { ...small.spec, inputs: await caller.store(small.files()) };
  const [folder, away] = [join(cluster.folder, 'arrays'), join(cluster.folder, 'away')];
  renameSync(folder, away);
  expectProblem(await caller.submit(small.inline), 503, 'store_unavailable');
  expectProblem(await caller.get(`/v1/arrays/${spec.inputs.nodes.id}`), 503, 'store_unavailable');
  expectProblem(await caller.get('/readyz'), 503, 'store_unavailable');
  const batch = await caller.acceptBatch(Array(50).fill(spec));
  await worker.printed(/Taking no jobs/);
  renameSync(away, folder);
  const { counts, jobs } = await caller.endedBatch(batch.id);
  expect(counts.completed).toBe(50);
  expectClose(await caller.output(jobs[0]), small.exact());
});

test('a file that is gone or cut short fails its own jobs at once, and the worker does not pause', async () => {
  const cluster = await startCluster();
  const [{ caller }, worker] = await Promise.all([cluster.api(), cluster.worker()]);
  for (const spoil of [rmSync, (path: string) => truncateSync(path, 0)]) {
    const inputs = await caller.store(small.files());
    const { id } = inputs.samples;
    spoil(join(cluster.folder, 'arrays', `${id}.npy`));
    const job = await caller.ended(await caller.accept({ ...small.spec, inputs }));
    expect(job).toMatchObject({ status: 'failed', attempts: 1, error: { status: 410, code: 'array_lost' } });
    for (const accept of ['application/x-npy', 'application/json', 'text/csv']) {
      expectProblem(await caller.get(`/v1/arrays/${id}`, { accept }), 410, 'array_lost', new RegExp(id));
    }
    expectStatus(await caller.call('DELETE', `/v1/arrays/${id}`), 204);
  }
  await caller.run(small.inline);
  expect(worker.output).not.toMatch(/fault of the service|Taking no jobs/);
});

test('a mount that hangs leaves the API its health check, its job reads and its way back to Redis', async () => {
  const [folder, port] = [scratchFolder(), await freePort()];
  const onPort = ['--bind', '127.0.0.1', '--port', `${port}`];
  const redis = await startRedis(folder, onPort);
  // A name is looked up on the same pool of threads as file calls run on.
  const api = await start('api', { NFFT_DATA_DIR: folder, NFFT_REDIS_URL: `redis://localhost:${port}?family=4` });
  const { caller } = api;
  const inputs = await caller.store(small.files());
  const id = await caller.accept({ ...small.spec, inputs });
  // Opening a pipe that nobody writes to blocks, as any call on a hung mount does.
  const pipe = join(folder, 'arrays', `${inputs.nodes.id}.npy`);
  rmSync(pipe);
  execFileSync('mkfifo', [pipe]);
  for (let count = 0; count < 8; count++) caller.get(`/v1/arrays/${inputs.nodes.id}`).catch(() => {});
  await until(async () => /gave no answer/.test((await caller.get('/readyz')).body.detail), 30_000);

  await redis.kill();
  await startRedis(folder, onPort);
  await until(async () => (await caller.get(`/v1/jobs/${id}`)).status === 200, 30_000);
  expectStatus(await caller.get('/healthz'), 200);
});

test('nothing is acknowledged or completed that could not be synced', async () => {
  const cluster = await startCluster();
  const failingSync = { NODE_OPTIONS: preloading('failing-sync.js') };
  const sound = await cluster.api({ NFFT_MAX_ATTEMPTS: 1 });
  const [{ caller }] = await Promise.all([cluster.api(failingSync), cluster.worker(failingSync)]);
  const large = encodeNpy({ shape: [5e6], real: new Float64Array(5e6) });
  for (const file of [small.files().nodes, large]) {
    expectProblem(await caller.call('POST', '/v1/arrays', file), 503, 'store_unavailable', /EIO/);
  }
  expectProblem(await caller.submit(small.spec, small.files()), 503, 'store_unavailable', /EIO/);
  expect([sound.files(), (await caller.get('/v1/jobs')).body.jobs]).toEqual([[], []]);

  const job = await caller.ended(await sound.caller.accept(small.inline));
  expect(job).toMatchObject({ status: 'failed', outputs: {}, error: { code: 'store_unavailable' } });
  expect(sound.files()).toHaveLength(2);
});
