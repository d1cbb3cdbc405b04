import pMap from 'p-map';
import { beforeAll, expect, test } from 'vitest';
import { type Caller, expectProblem, expectStatus } from '../support/caller.js';
import { untilRunning } from '../support/faults.js';
import { backend, type Service, startCluster } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

let api: Service;
let caller: Caller;
beforeAll(async () => {
  const cluster = await startCluster();
  [api] = await Promise.all([cluster.api(), cluster.worker(), cluster.worker()]);
  caller = api.caller;
});

const small = transform();

test('two workers with one API run a batch of 1,000 jobs, and every result is right', async () => {
  const problems = await pMap(
    Array.from({ length: 20 }, (_, seed) => seed),
    async (seed) => {
      const modes = [[1500], [40, 36], [12, 11, 10]][seed % 3];
      const problem = transform({ operation: seed % 2 ? 'forward' : 'adjoint', modes, count: 1000 + seed, seed });
      return {
        spec: { ...problem.spec, backend, inputs: await caller.store(problem.files()) },
        exact: problem.exact(),
      };
    },
  );
  const tolerances = [1e-3, 1e-6, 1e-9];
  const specs = Array.from({ length: 1000 }, (_, i) => ({ ...problems[i % 20].spec, tolerance: tolerances[i % 3] }));
  const accepted = await caller.acceptBatch(specs);
  const { counts, jobs } = await caller.endedBatch(accepted.id);
  expect(counts).toEqual({ queued: 0, running: 0, completed: 1000, failed: 0, canceled: 0, deleted: 0 });
  expect(jobs.map(({ id }) => ({ id }))).toEqual(accepted.jobs);
  expect(new Set(jobs.map(({ device }) => device.backend))).toEqual(new Set([backend]));
  expect(new Set(jobs.map(({ device }) => device.worker)).size).toBe(2);
  await pMap(jobs, async (job, i) => expectClose(await caller.output(job), problems[i % 20].exact, tolerances[i % 3]), {
    concurrency: 4,
  });
});

test("one job's failure does not stop the rest", async () => {
  const nodes = { ...small.nodes, real: small.nodes.real.with(0, 9) };
  const bad = { ...small.inline, inputs: { ...small.inline.inputs, nodes } };
  const { counts, jobs } = await caller.endedBatch((await caller.acceptBatch([small.inline, bad, small.inline])).id);
  expect(counts).toMatchObject({ completed: 2, failed: 1 });
  expect(jobs[1].error.code).toBe('node_out_of_range');
  expectClose(await caller.output(jobs[2]), small.exact());
});

test('a deleted job keeps its place, on every page and to the last', async () => {
  const { id, jobs: ids } = await caller.acceptBatch(Array(3).fill(small.inline));
  await caller.endedBatch(id);
  await caller.call('DELETE', `/v1/jobs/${ids[1].id}`);
  const { jobs, counts } = await caller.endedBatch(id);
  expect(jobs).toMatchObject(ids);
  expect(jobs[1]).toEqual({ ...ids[1], status: 'deleted', error: (await caller.get(`/v1/jobs/${ids[1].id}`)).body });
  expect(counts).toMatchObject({ completed: 2, deleted: 1 });
  expect((await caller.get(`/v1/batches/${id}?limit=1&cursor=1`)).body).toMatchObject({ jobs: [jobs[1]], next: '2' });
  for (const job of ids) await caller.call('DELETE', `/v1/jobs/${job.id}`);
  expect(await caller.endedBatch(id)).toMatchObject({ jobs: ids, counts: { completed: 0, canceled: 0, deleted: 3 } });
});

test('one bad spec refuses the whole batch, and is named', async () => {
  const newFiles = api.watchFiles();
  const state = async () => [newFiles(), (await caller.get('/v1/jobs?limit=1')).body];
  const before = await state();
  const post = (last: object) =>
    caller.call('POST', '/v1/batches', { jobs: [small.inline, { ...small.inline, ...last }] });
  expectProblem(await post({ eps: 1 }), 400, 'invalid_spec', /^jobs\[1\].eps: unknown field/);
  expectProblem(await post({ modes: [4] }), 422, 'shape_mismatch', /^jobs\[1\].modes/);
  expectProblem(await caller.call('POST', '/v1/batches', { jobs: Array(10_001).fill(small.spec) }), 413, 'too_large');
  expectProblem(await caller.call('POST', '/v1/batches', { jobs: [] }), 400, 'invalid_spec');
  expect(await state()).toEqual(before);
});

test('a cancel stops a long exact sum, and the workers go on', async () => {
  const long = transform({ modes: [1000, 1000], count: 900_000 });
  const spec = { ...long.spec, method: 'direct', inputs: await caller.store(long.files()) };
  const batch = await caller.acceptBatch([spec, spec]);
  for (const { id } of batch.jobs) await untilRunning(caller, id);
  const workers = (await caller.workers()).map(({ id }) => id);
  expect(expectStatus(await caller.call('POST', `/v1/batches/${batch.id}/cancel`), 200).counts.canceled).toBe(2);
  const next = await caller.run(small.inline);
  expect(workers).toContain(next.device.worker);
  expectClose(await caller.output(next), small.exact());
});
