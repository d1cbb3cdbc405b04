import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { decodeNpy, Producer } from '../../src/index.js';
import { expectProblem } from '../support/caller.js';
import { startCluster } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

const small = transform();

async function connect() {
  const cluster = await startCluster();
  const producer = await Producer.connect({
    redisUrl: cluster.settings.NFFT_REDIS_URL,
    storeUrl: join(cluster.folder, 'arrays'),
  });
  onTestFinished(() => producer.close());
  return { cluster, producer };
}

test('a pipeline runs jobs with no API, which then shows them', async () => {
  const { cluster, producer } = await connect();
  await cluster.worker();
  const nodes = await producer.storeArray(Readable.from([small.files().nodes]));
  const spec = { ...small.spec, inputs: { nodes: { id: nodes.id }, samples: small.data } };
  const { jobs } = await producer.submitBatch([spec]);
  for (const { id } of [await producer.submit(spec), ...jobs]) {
    const job = await producer.wait(id);
    expectClose(decodeNpy(await buffer(await producer.readArray(job.outputs.coefficients.id))), small.exact());
  }
  await expect(producer.submit({ ...spec, tolerance: 2 })).rejects.toMatchObject({
    code: 'invalid_spec',
    field: 'tolerance',
  });
  expect((await (await cluster.api()).caller.get('/v1/jobs')).body.jobs).toHaveLength(2);
});

test('the worker checks what is in the queue, and its format version', async () => {
  const { cluster, producer } = await connect();
  const redis = new Redis(cluster.settings.NFFT_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const tampered = async (fields: object) => {
    const { id, spec } = await producer.submit(small.inline);
    await redis.hset(`{nfft}:job:${id}`, 'spec', JSON.stringify({ ...spec, ...fields }));
    return id;
  };
  const ids = [
    await tampered({ modes: [4] }),
    await tampered({ eps: 1 }),
    await tampered({ inputs: { nodes: { id: '../x' } } }),
  ];
  const future = await producer.submit(small.inline);
  await redis.hset(`{nfft}:array:${(future.spec.inputs as { nodes: { id: string } }).nodes.id}`, 'v', 2);
  const fine = await producer.submit(small.inline);

  await cluster.worker();
  const jobs = await Promise.all([...ids, future.id, fine.id].map((id) => producer.wait(id)));
  const codes = ['shape_mismatch', 'invalid_spec', 'array_not_found', 'unsupported_version', undefined];
  expect(jobs.map(({ error }) => error?.code)).toEqual(codes);
  await redis.hset(`{nfft}:job:${fine.id}`, 'v', 2);
  expectProblem(await (await cluster.api()).caller.get(`/v1/jobs/${fine.id}`), 500, 'unsupported_version', /format 2/);
});
