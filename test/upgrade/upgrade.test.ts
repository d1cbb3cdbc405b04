/** ff71972.json is what make-fixture.js made of release ff71972, with a retention of ten minutes that is long past. */
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { beforeAll, expect, test } from 'vitest';
import { bullQueues } from '../support/bull.js';
import { type Caller, expectStatus } from '../support/caller.js';
import { scratchFolder, start, startRedis, until } from '../support/processes.js';
import { expectClose } from '../support/transforms.js';

const { spec, answers, files, commands } = JSON.parse(readFileSync(new URL('ff71972.json', import.meta.url), 'utf8'));
const jobsThatWere = (...statuses: string[]) => answers.jobs.filter(({ status }) => statuses.includes(status));

async function restoreDataFolder() {
  const folder = scratchFolder();
  for (const name of ['arrays', 'redis']) mkdirSync(join(folder, name));
  const writtenAt = new Date(answers.jobs[0].createdAt);
  for (const [name, bytes] of files) {
    writeFileSync(join(folder, 'arrays', name), bytes, 'base64');
    utimesSync(join(folder, 'arrays', name), writtenAt, writtenAt);
  }
  const server = await startRedis(join(folder, 'redis'));
  const redis = new Redis(join(folder, 'redis', 'socket'));
  await Promise.all(commands.map(([name, ...values]) => redis.call(name, ...values)));
  redis.disconnect();
  await server.kill('SIGTERM');
  return folder;
}

/** The fixture's adjoint on 4 modes. */
const exact = (() => {
  const { nodes, samples } = spec.inputs;
  const sums = (wave: (angle: number) => number) =>
    [-2, -1, 0, 1].map((k) => nodes.real.reduce((sum, x, j) => sum + samples.real[j] * wave(2 * Math.PI * k * x), 0));
  return { shape: [4], real: sums(Math.cos), imag: sums(Math.sin) };
})();

let caller: Caller;
let folder: string;
beforeAll(async () => {
  // The queued jobs ask for the CPU.
  folder = await restoreDataFolder();
  ({ caller } = await start('serve', { NFFT_DATA_DIR: folder, NFFT_BACKEND: 'cpu' }));
});

test('the jobs that were queued or running end with the right results', async () => {
  expect(jobsThatWere('queued', 'running')).toHaveLength(3);
  for (const { id, attempts, spec } of jobsThatWere('queued', 'running')) {
    const job = await caller.ended(id);
    expect(job).toMatchObject({ status: 'completed', attempts: attempts + 1 });
    if (spec.verify) expect(job.report.measuredError).toBeLessThan(1e-5);
    else expectClose(await caller.output(job), exact);
  }
});

test('they ran as BullMQ jobs under their own ids', async () => {
  const queueOf = bullQueues(join(folder, 'redis', 'socket'));
  for (const { id, spec } of jobsThatWere('queued', 'running'))
    await until(async () => (await queueOf(`${spec.backend ?? 'auto'}-0`).getJobState(id)) === 'completed');
});

test('the jobs that had ended read as they did, and expire only after the rest of their time', async () => {
  expect(jobsThatWere('completed', 'failed', 'canceled')).toHaveLength(6);
  for (const { expiresAt: _, ...before } of jobsThatWere('completed', 'failed', 'canceled')) {
    const { expiresAt, ...after } = await caller.job(before.id);
    expect(after).toEqual(before);
    expect(Date.parse(expiresAt)).toBeGreaterThan(Date.now() + 300_000);
    if (after.status === 'completed') expectClose(await caller.output(after), exact);
  }
});

test('its batches are listed', async () => {
  const { batches } = expectStatus(await caller.get('/v1/batches'), 200);
  expect(batches.map(({ id }) => id)).toEqual([answers.open.id, answers.ended.id]);
});

test('a stored array is there, and an idempotency key still holds', async () => {
  const array = expectStatus(await caller.get(`/v1/arrays/${answers.stored.id}?format=json`), 200);
  expect(array).toMatchObject(spec.inputs.nodes);
  const replay = await caller.submit(spec, undefined, { 'idempotency-key': 'job' });
  expect(expectStatus(replay, 202).id).toBe(answers.jobs.at(-1).id);
});

test.each([
  ['ended', ['completed', 'deleted', 'completed']],
  ['open', ['deleted', 'completed', 'completed', 'completed']],
])('the %s batch, which had lost a job, has all its places', async (name, statuses) => {
  const { jobs, counts } = await caller.endedBatch(answers[name].id);
  expect(jobs).toMatchObject(answers[name].jobs.map(({ id }, index) => ({ id, status: statuses[index] })));
  expect(counts).toEqual({ queued: 0, running: 0, completed: statuses.length - 1, failed: 0, canceled: 0, deleted: 1 });
});
