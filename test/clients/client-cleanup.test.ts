/** What the client leaves on the server, and whom it talks to. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../src/index.js';
import { type Service, type Settings, start, until } from '../support/processes.js';
import { userProgram } from './user-program.js';

let service: Service;
let client: Client;
beforeAll(async () => {
  service = await start('serve');
  client = new Client({ url: service.url });
});

const good = { operation: 'adjoint' as const, modes: [4], inputs: { nodes: [0.1], samples: [1] } };
const untilStoreIsEmpty = () => until(() => service.files().length === 0);

const runScript = (script: string, settings: Settings = {}, node?: string) =>
  userProgram(script, { NFFT_URL: service.url, ...settings }, node);

test('map leaves nothing once it has the results', async () => {
  expect(await client.map([good, good])).toHaveLength(2);
  await untilStoreIsEmpty();
});

test('map keeps the results that it is asked to, and those that it could not return', async () => {
  const [{ job, data }] = await client.map([good], { keep: true });
  expect((await client.result<'adjoint'>(job)).data).toEqual(data);
  const bad = { ...good, inputs: { nodes: [9], samples: [1] } };
  const error = await client.map([good, bad]).catch((failure) => failure);
  const jobs = await client.waitBatch({ id: (await client.job(error.problem.jobId)).batchId! });
  expect((await client.result<'adjoint'>(jobs[0])).data).toEqual(data);
  for (const each of [job, ...jobs]) await client.deleteJob(each);
  await untilStoreIsEmpty();
});

test('a batch that cannot be sent leaves none of its uploads', async () => {
  const many = Array.from({ length: 7 }, () => structuredClone(good));
  await expect(client.map([{ ...good, inputs: { nodes: { path: '/no/such/file' } } }, ...many])).rejects.toThrow(
    'ENOENT',
  );
  // By the end of this job, any upload that went on regardless has arrived.
  await client.map([good]);
  await untilStoreIsEmpty();
});

test('a plan that is disposed of leaves nothing, not even a failed job', async () => {
  const plan = client.plan([0.1], { modes: [4] });
  await expect(plan.adjoint([Number.NaN])).rejects.toMatchObject({ code: 'non_finite_input' });
  await plan[Symbol.asyncDispose]();
  await untilStoreIsEmpty();
});

test('a dropped plan frees its nodes, and one that is still held does so when the program ends', async () => {
  const program = runScript(`
    const use = async (plan) => (await plan.adjoint([1])).job.spec.inputs.nodes.id;
    globalThis.held = client.plan([0.2], { modes: [4] });
    const [kept, dropped] = [await use(held), await use(client.plan([0.1], { modes: [4] }))];
    while (await client.download({ id: dropped }).catch(() => false)) gc();
    await client.download({ id: kept });`);
  expect(await program.exited, program.output).toBe(0);
  await untilStoreIsEmpty();
});

// Node follows these variables from version 24 on.
test.skipIf(!process.env.NFFT_TEST_NODE)(
  "a proxy from the environment gets none of a local service's calls",
  async () => {
    const seen: unknown[] = [];
    const proxy = createServer((request, response) => {
      seen.push(request.headers.authorization);
      response.writeHead(403).end();
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void proxy.close());
    await once(proxy, 'listening');
    const settings = {
      NODE_USE_ENV_PROXY: 1,
      NFFT_API_KEY: 'secret',
      http_proxy: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
      no_proxy: '',
      NO_PROXY: '',
    };
    const program = runScript('await client.workers();', settings, join(process.env.NFFT_TEST_NODE!, 'node'));
    expect([await program.exited, seen]).toEqual([0, []]);
  },
);
