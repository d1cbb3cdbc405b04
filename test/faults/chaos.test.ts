/** Callers submit jobs while workers, whole worker machines, APIs and Redis are killed at random. */
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import type { Answer, Caller } from '../support/caller.js';
import { type Service, startCluster, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

/** `npm run chaos` sets 10,000 jobs and 200 kills. */
const jobCount = Number(process.env.NFFT_CHAOS_JOBS ?? 200);
const killCount = Number(process.env.NFFT_CHAOS_KILLS ?? 8);
const seed = Number(process.env.NFFT_CHAOS_SEED ?? 1);

const problemOf = (index: number) =>
  transform({
    operation: index % 2 ? 'forward' : 'adjoint',
    modes: [[300], [20, 16], [8, 7, 6]][index % 3],
    count: 300,
    seed: index,
  });

test(`${jobCount} jobs under ${killCount} kills each end once, with the right result`, {
  timeout: 3_600_000,
}, async () => {
  const random = new Random(seed);
  const pick = (count: number) => random.below(count);
  // One job may be in the way of several kills through no fault of its own.
  const cluster = await startCluster({ NFFT_LEASE_SECONDS: 5, NFFT_MAX_ATTEMPTS: killCount + 1 });
  const [apis, machines] = await Promise.all([
    Promise.all([cluster.api(), cluster.api()]),
    Promise.all([cluster.worker(), cluster.worker()]),
  ]);
  const everyMachine = [...machines];

  /** Repeats a call, as a client would, until an API answers with anything but 503. */
  const persist = (call: (caller: Caller) => Promise<Answer>) =>
    until(async () => {
      const answer = await call(apis[pick(2)].caller).catch(() => undefined);
      return answer?.status !== 503 && answer;
    });

  const ids: string[] = [];
  async function submit(index: number) {
    const { spec, files, inline } = problemOf(index);
    const key = { 'idempotency-key': `job-${index}` };
    // The wide window keeps the workers busy, so that kills find them in mid-job.
    const slow = { window: { kind: 'gaussian', cutOff: 12, oversampling: 4 } };
    const answer = await persist((caller) =>
      index % 4 < 2
        ? caller.submit({ ...spec, ...slow }, files(), key)
        : caller.submit({ ...inline, ...slow }, undefined, key),
    );
    expect(answer.status).toBe(202);
    ids[index] = answer.body.id;
  }

  const replace = async (group: Service[], start: () => Promise<Service>) => {
    const index = pick(group.length);
    await group[index].kill();
    group[index] = await start();
    return group[index];
  };
  const kills = {
    api: () => replace(apis, cluster.api),
    machine: async () => everyMachine.push(await replace(machines, cluster.worker)),
    async redis() {
      await cluster.redis.kill();
      await cluster.restartRedis();
    },
    async worker() {
      const machine = machines[pick(2)];
      const readies = () => machine.records.filter(({ msg }) => msg === 'worker ready');
      const before = readies();
      process.kill(before.at(-1).pid, 'SIGKILL');
      await until(() => readies().length > before.length);
    },
  };

  const tally = { api: 0, machine: 0, redis: 0, worker: 0 };
  for (let round = 0; round < killCount; round++) {
    const [from, to] = [round, round + 1].map((edge) => Math.floor((edge * jobCount) / killCount));
    const submitted = pMap(
      Array.from({ length: to - from }, (_, offset) => from + offset),
      submit,
      { concurrency: 8 },
    );
    const landmark = from + pick(to - from);
    while (!ids[landmark]) await Promise.race([sleep(1), submitted]);
    const victim = (Object.keys(kills) as (keyof typeof kills)[])[round < 4 ? round : pick(4)];
    tally[victim]++;
    await Promise.all([kills[victim](), submitted]);
  }

  const { caller } = apis[0];
  await persist((any) => any.get('/readyz'));
  const jobs = await pMap(
    ids,
    async (id) => (await persist((any) => any.get(`/v1/jobs/${id}`, { prefer: 'wait=150' }))).body,
    { concurrency: 8 },
  );
  await until(async () => (await caller.get('/readyz')).status === 200);
  for (const [index, job] of jobs.entries()) expectClose(await caller.output(job), problemOf(index).exact(), 1e-9);

  let listed = 0;
  for (let page = { next: '9'.repeat(15), jobs: [] }; page.next; listed += page.jobs.length) {
    page = (await caller.get(`/v1/jobs?limit=1000&cursor=${page.next}`)).body;
  }
  expect([new Set(ids).size, listed]).toEqual([jobCount, jobCount]);
  const endings = everyMachine.flatMap(({ records }) =>
    records.filter(({ msg }) => msg === 'job completed').map(({ jobId }) => jobId),
  );
  expect(new Set(endings).size).toBe(endings.length);
  const retried = jobs.filter(({ attempts }) => attempts > 1).length;
  console.log(`kills: ${JSON.stringify(tally)}; ${jobCount} results right; ${retried} jobs were retried`);
});
