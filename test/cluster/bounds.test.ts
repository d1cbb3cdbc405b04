/** What one job or key may take of the disk, of Redis and of a worker's time. */
import { beforeAll, expect, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { type Caller, expectProblem, expectStatus, wait } from '../support/caller.js';
import { faults, withFaults } from '../support/faults.js';
import { type Service, startCluster, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { transform } from '../support/transforms.js';

const small = transform();
let api: Service;
let caller: Caller;
beforeAll(async () => {
  const cluster = await startCluster(withFaults);
  const worker = { NFFT_MAX_JOB_SECONDS: 4, NFFT_HANG_SECONDS: 6, NFFT_OVERLAP: 'on' };
  [api] = await Promise.all([cluster.api({ NFFT_MAX_STORED_BYTES: '10MB' }), cluster.worker(worker)]);
  caller = api.caller;
});

test('an output whose size only the survey finds is charged before it is written', async () => {
  const column = (real: number[]) => ({ shape: [real.length], real });
  const inputs = { times: column([0, 13, 41, 77, 100]), values: column([1, 3, 2, 5, 4]) };
  // 500 frequencies of 8 bytes to each unit of `max`.
  const upTo = (max: number) => ({ operation: 'periodogram', frequencies: { max }, power: true, inputs });
  const first = await caller.run(upTo(1500));
  const before = api.files().length;
  const refused = await caller.submit(upTo(1500), undefined, wait);
  expectProblem(refused, 429, 'storage_quota', /needs 600\d{4} bytes.*holds 600\d{4} of its 10000000/);
  expect(await caller.job(refused.body.jobId)).toMatchObject({ status: 'failed', attempts: 1 });
  expect(api.files()).toHaveLength(before + 2);
  await caller.call('DELETE', `/v1/jobs/${first.id}`);
  await caller.call('DELETE', `/v1/jobs/${(await caller.run(upTo(1500))).id}`);
});

test('uploads that are under way count, for as long as they are', async () => {
  const file = encodeNpy({ shape: [750_000], real: new Float64Array(750_000) });
  const before = api.files();
  const { outgoing } = rawRequest(`${api.url}/v1/arrays`, 'POST', { 'content-type': 'application/x-npy' });
  outgoing.write(file.subarray(0, 1000));
  await until(() => api.files().some((name) => !before.includes(name)));
  expectProblem(await caller.call('POST', '/v1/arrays', file), 429, 'storage_quota');
  outgoing.destroy();
  const { id } = await until(async () => {
    const { status, body } = await caller.call('POST', '/v1/arrays', file);
    return status === 201 && body;
  });
  expectStatus(await caller.call('DELETE', `/v1/arrays/${id}`), 204);
  await caller.call('DELETE', `/v1/arrays/${(await caller.store({ file })).file.id}`);
});

test("a job's record stays small, whatever the engine says", async () => {
  const { jobs } = await caller.acceptBatch(
    [faults.manyLaunches, faults.longError].map((fault) => ({ ...small.inline, ...fault })),
  );
  const ended = await Promise.all(jobs.map(({ id }) => caller.ended(id)));
  expect(ended.map(({ status }) => status)).toEqual(['completed', 'failed']);
  for (const job of ended) expect(JSON.stringify(job).length).toBeLessThan(20_000);
});

test('a job that runs too long fails for good, and the wait behind it is not held against the next', async () => {
  const { jobs } = await caller.acceptBatch(Array(2).fill({ ...small.inline, ...faults.hold }));
  const ended = await Promise.all(jobs.map(({ id }) => caller.ended(id)));
  const error = {
    status: 422,
    code: 'time_limit_exceeded',
    detail: expect.stringMatching(/4 s .NFFT_MAX_JOB_SECONDS/),
  };
  expect(ended).toMatchObject(Array(2).fill({ status: 'failed', attempts: 1, error }));
  // The jobs of a group reach the engine in whatever order their files are ready.
  const lastEnd = Math.max(...ended.map(({ finishedAt }) => Date.parse(finishedAt)));
  expect(lastEnd - Date.parse(ended[0].startedAt)).toBeGreaterThan(7900);
});

test('so does one that will not stop, and its worker is replaced', async () => {
  const [{ id }] = await caller.workers();
  const answer = await caller.submit({ ...small.inline, ...faults.hang }, undefined, wait);
  expectProblem(answer, 422, 'time_limit_exceeded');
  await until(async () => (await caller.workers()).some((worker) => worker.id !== id));
  expect(await caller.job(answer.body.jobId)).toMatchObject({ status: 'failed', attempts: 1 });
});
