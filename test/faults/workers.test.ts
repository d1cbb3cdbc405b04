import { afterEach, expect, test } from 'vitest';
import { expectProblem, wait } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { killAll, launch, type Settings, startCluster, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const small = transform();

async function startWithWorker(settings: Settings = {}) {
  const cluster = await startCluster({ ...withFaults, ...settings });
  const [api, worker] = await Promise.all([cluster.api(), cluster.worker()]);
  const { caller } = api;
  const [{ pid }] = await caller.workers();
  const startHeldJob = async () =>
    (await untilRunning(caller, await caller.accept({ ...small.inline, ...faults.hold }))).id as string;
  const expectRight = async (id: string, attempts: number) => {
    const job = await caller.ended(id);
    expectClose(await caller.output(job), small.exact());
    expect(job.attempts).toBe(attempts);
    return job;
  };
  return { cluster, api, worker, caller, pid, startHeldJob, expectRight };
}

test('kill -9 of a worker in mid-job: it is replaced, and the job ends once', async () => {
  const { api, worker, caller, pid, startHeldJob, expectRight } = await startWithWorker({ NFFT_LEASE_SECONDS: 3600 });
  const id = await startHeldJob();
  process.kill(pid, 'SIGKILL');
  await untilRunning(caller, id, 2);
  release(api);
  await expectRight(id, 2);
  await worker.printed(/job completed/);
  expect(worker.records.filter(({ msg }) => msg === 'job completed')).toHaveLength(1);
});

test('the loss of a whole machine: its job goes to another when the lease runs out', async () => {
  const { cluster, api, worker, startHeldJob, expectRight } = await startWithWorker({ NFFT_LEASE_SECONDS: 3 });
  const id = await startHeldJob();
  await worker.kill();
  release(api);
  await cluster.worker();
  await expectRight(id, 2);
});

test('a worker that was given up for dead cannot change the result when it wakes', async () => {
  const { cluster, api, worker, caller, pid, startHeldJob, expectRight } = await startWithWorker({
    NFFT_LEASE_SECONDS: 3,
  });
  const id = await startHeldJob();
  const frozen = [worker.child.pid as number, pid];
  for (const each of frozen) process.kill(each, 'SIGSTOP');
  release(api);
  await cluster.worker();
  const job = await expectRight(id, 2);
  process.kill(pid, 'SIGCONT');
  await worker.printed(/job dropped/);
  expect(await caller.job(id)).toEqual(job);
  await until(() => api.files().length === 3);
});

test('a frozen worker process is replaced', async () => {
  const { api, pid, startHeldJob, expectRight } = await startWithWorker({ NFFT_LEASE_SECONDS: 3 });
  const id = await startHeldJob();
  process.kill(pid, 'SIGSTOP');
  release(api);
  await expectRight(id, 2);
});

test.each(['crash', 'hang'] as const)(
  'a job that makes its worker %s fails after three tries, and harms no other',
  async (fault) => {
    const { caller } = await startWithWorker({ NFFT_HANG_SECONDS: 2 });
    const specs = Array(21)
      .fill(small.inline)
      .with(5, { ...small.inline, ...faults[fault] });
    const { counts, jobs } = await caller.endedBatch((await caller.acceptBatch(specs)).id);
    expect(jobs[5]).toMatchObject({ status: 'failed', attempts: 3, error: { code: 'worker_lost', status: 500 } });
    expect(counts).toMatchObject({ completed: 20, failed: 1 });
    expectClose(await caller.output(jobs[6]), small.exact());
  },
);

test('a job that reports progress is not hung', async () => {
  const { api, caller, startHeldJob, expectRight } = await startWithWorker({ NFFT_HANG_SECONDS: 2 });
  const id = await startHeldJob();
  await until(async () => (await caller.job(id)).progress?.done > 200);
  release(api);
  await expectRight(id, 1);
});

test('a hung job that runs past its deadline frees its worker', async () => {
  const { caller, expectRight } = await startWithWorker({ NFFT_HANG_SECONDS: 4 });
  expectProblem(
    await caller.submit({ ...small.inline, ...faults.hang, deadlineMs: 1000 }, undefined, wait),
    504,
    'deadline_exceeded',
  );
  await expectRight(await caller.accept(small.inline), 1);
});

test('an error that poisons the device gets a new process, and costs the other jobs nothing', async () => {
  const { caller, pid, expectRight } = await startWithWorker();
  const { jobs } = await caller.acceptBatch([
    { ...small.inline, ...faults.poisonOnce },
    ...Array(10).fill(small.inline),
  ]);
  for (const [index, { id }] of jobs.entries()) await expectRight(id, index === 0 ? 2 : 1);
  expect((await caller.workers()).map((worker) => worker.pid)).not.toContain(pid);
});

test('SIGTERM lets the running job end, and starts no other', async () => {
  const { api, worker, caller, startHeldJob, expectRight } = await startWithWorker();
  const id = await startHeldJob();
  const exited = worker.kill('SIGTERM');
  await until(async () => (await caller.workers()).length === 0);
  const next = await caller.accept(small.inline);
  release(api);
  expect(await exited).toBe(0);
  await expectRight(id, 1);
  expect(await caller.job(next)).toMatchObject({ status: 'queued', attempts: 0 });
});

test('a job that outlasts the drain goes back to the queue, at no cost in attempts', async () => {
  const { cluster, api, worker, caller, startHeldJob, expectRight } = await startWithWorker({
    NFFT_DRAIN_SECONDS: 0.5,
  });
  const id = await startHeldJob();
  expect(await worker.kill('SIGTERM')).toBe(0);
  expect(await caller.job(id)).toMatchObject({ status: 'queued', device: null });
  release(api);
  await cluster.worker();
  await expectRight(id, 1);
});

test('a worker that cannot start says why', async () => {
  const { settings } = await startCluster();
  const worker = launch('worker', { ...settings, NFFT_STORE_URL: 'ftp://elsewhere' });
  expect(await worker.exited).toBe(1);
  expect(worker.output).toMatch(/No worker could start: NFFT_STORE_URL/);
});
