import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { expectProblem, wait } from '../support/caller.js';
import { preloading } from '../support/faults.js';
import { canMount, withMount } from '../support/mounts.js';
import { killAll, scratchFolder, start, startCluster, until } from '../support/processes.js';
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

test('a job whose input file has gone fails with the likely cause, and the queue moves on', async () => {
  const cluster = await startCluster();
  const [{ caller }] = await Promise.all([cluster.api(), cluster.worker()]);
  const inputs = await caller.store(small.files());
  rmSync(join(cluster.folder, 'arrays', `${inputs.samples.id}.npy`));
  expectProblem(
    await caller.submit({ ...small.spec, inputs }, undefined, wait),
    503,
    'store_unavailable',
    /same NFFT_STORE_URL/,
  );
  await caller.run(small.inline);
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
