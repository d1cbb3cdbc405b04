import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Client, decodeNpy, type NdArray, UnreachableError } from '../../src/index.js';
import { freePort, scratchFolder, start } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';
import { curvePeriod, curveTable } from './samples.js';

const key = 'a-secret-of-the-tests';
const problem = transform();
const { modes } = problem.spec;
const inputs = { nodes: problem.nodes, samples: problem.data };
let client: Client;

beforeAll(async () => {
  client = new Client({ url: (await start('serve', { NFFT_API_KEYS: `tests:${key}` })).url, key });
});

function parts({ shape, data }: NdArray) {
  return { shape, real: data.filter((_, at) => at % 2 === 0), imag: data.filter((_, at) => at % 2 === 1) };
}

async function countJobs() {
  const jobs = [];
  for await (const job of client.jobs()) jobs.push(job);
  return jobs.length;
}

/** A proxy whose next requests fail in the given ways. */
async function faultyClient(faults: (number | 'lose' | 'cut')[]) {
  const ranges: unknown[] = [];
  const relay = async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    const [fault, body, { method, headers }] = [faults.shift(), await buffer(incoming), incoming];
    ranges.push(headers.range);
    if (typeof fault === 'number') return void outgoing.writeHead(fault).end();
    const [answer] = await once(request(client.url + incoming.url, { method, headers }).end(body), 'response');
    const bytes = await buffer(answer);
    outgoing.writeHead(answer.statusCode, answer.headers);
    if (fault === 'lose') outgoing.destroy();
    else if (fault === 'cut') outgoing.write(bytes.subarray(0, bytes.length / 2), () => outgoing.socket?.end());
    else outgoing.end(bytes);
  };
  const proxy = createServer((incoming, outgoing) => void relay(incoming, outgoing)).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { ranges, flaky: new Client({ url, key, retrySeconds: 1 }) };
}

test('typed arrays go in and come out, views included', async () => {
  const data = Float32Array.from([9, 9, ...problem.data.real.flatMap((real, at) => [real, problem.data.imag[at]])]);
  const samples = { shape: [60], data: data.subarray(2), complex: true };
  const result = await client.adjoint({ modes, inputs: { nodes: problem.nodes, samples } });
  expect(result.data).toBeInstanceOf(Float32Array);
  expect(result.job.timings.total).toBeGreaterThan(0);
  expectClose(parts(result), problem.exact(), 1e-5);
  expect((await client.download(await client.store(Int16Array.of(-3, 7)))).data).toEqual(Float64Array.of(-3, 7));
});

test('files go in and come out', async () => {
  const [table, saved] = ['curve.csv', 'peaks.npy'].map((name) => join(scratchFolder(), name));
  writeFileSync(table, curveTable());
  const { peaks, job } = await client.periodogram({ data: { path: table }, frequencies: { max: 3 } });
  expect(1 / peaks.data[0]).toBeCloseTo(curvePeriod, 2);
  await client.save(job.outputs.peaks, saved);
  expect(decodeNpy(readFileSync(saved)).real).toEqual(peaks.data);
});

test('errors name their cause', async () => {
  const short = client.adjoint({ modes, inputs: { ...inputs, samples: [1, 2] } });
  await expect(short).rejects.toMatchObject({ code: 'shape_mismatch', message: expect.stringContaining('(60,)') });
  await expect(client.adjoint({ modes: [4], inputs: { nodes: [7], samples: [1] } })).rejects.toThrow('units');
  await expect(client.store({ shape: [3], data: new Float64Array(2) })).rejects.toThrow('expected 3 numbers');
  await expect(client.store([[1], [2]] as never)).rejects.toThrow('flat list');
  const nowhere = new Client({ url: `http://127.0.0.1:${await freePort()}`, retrySeconds: 1e9 });
  await expect(nowhere.workers()).rejects.toThrow(UnreachableError);
});

test('a plan uploads its nodes once, and again when they are gone', async () => {
  const wide = transform({ operation: 'forward', modes: [4, 3], count: 200 });
  const plan = client.plan(wide.nodes, { modes: [4, 3], tolerance: 1e-9 });
  const first = await plan.nodes();
  const samples = await plan.forward(wide.data);
  expect(samples.job.spec.inputs).toMatchObject({ nodes: { id: first.id } });
  expectClose(parts(samples), wide.exact(), 1e-9);
  await client.deleteArray(first);
  expectClose(parts(await plan.inverse(samples, { weights: await plan.density() })), wide.data);
  expect((await plan.adjoint(samples)).job.settings).toMatchObject({ sign: 1 });
  const second = await plan.nodes();
  await plan.close();
  await expect(client.download(second)).rejects.toMatchObject({ code: 'not_found' });
});

test("a plan's maps and weights serve every operation, and are sent again when they are gone", async () => {
  const { nodes, data } = transform({ operation: 'forward', modes: [4, 3], count: 200 });
  const ramp = (length: number) => Array.from({ length }, (_, at) => 1 + at / length);
  const sensitivities = { shape: [2, 4, 3], real: ramp(24), imag: ramp(24).toReversed() };
  const plan = client.plan(nodes, { modes: [4, 3], tolerance: 1e-9, sensitivities, weights: ramp(200) });
  const samples = await plan.forward(data);
  expect(samples.shape).toEqual([2, 200]);
  const image = await plan.adjoint(samples);
  const { weights, sensitivities: maps } = image.job.spec.inputs;
  for (const array of [weights, maps]) await client.deleteArray(array);
  const product = await plan.normal(data);
  expectClose(parts(product), parts(image));
  expectClose(parts(await plan.inverse(samples, { initial: data, iterations: 1, residual: 0 })), data);
  await plan.close();
  await expect(client.download(product.job.spec.inputs.weights)).rejects.toMatchObject({ code: 'not_found' });
});

test('a client knows its key, and lists its batches by their labels', async () => {
  expect(await client.key()).toEqual({ name: 'tests', required: true });
  const { id } = await client.submitBatch([{ operation: 'adjoint', modes, inputs }], { label: 'one' });
  await client.waitBatch({ id });
  const listed = [];
  for await (const batch of client.batches()) listed.push(batch);
  expect(listed).toContainEqual(expect.objectContaining({ id, label: 'one', total: 1 }));
});

test('map keeps the order, and sends a shared array once', async () => {
  const signs = [1, -1, 1] as const;
  const results = await client.map(signs.map((sign) => ({ operation: 'adjoint' as const, modes, sign, inputs })));
  for (const [index, result] of results.entries()) expectClose(parts(result), problem.exact(signs[index]));
  expect(results[0].job.spec.inputs).toEqual(results[2].job.spec.inputs);
});

test('a deleted job keeps its place in a batch', async () => {
  const batch = await client.submitBatch([1, 2, 3].map(() => ({ operation: 'adjoint' as const, modes, inputs })));
  await client.deleteJob(batch.jobs[1]);
  const jobs = await client.waitBatch(batch);
  expect(jobs).toMatchObject(batch.jobs);
  expect(jobs.map(({ status }) => status)).toEqual(['completed', 'deleted', 'completed']);
  await expect(client.result(jobs[1])).rejects.toMatchObject({ code: 'not_found', problem: { jobId: jobs[1].id } });
});

function watchWarnings() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

test('one curve that fails rejects, and among many it warns', async () => {
  const warnings = watchWarnings();
  const [times, sound, broken] = [
    [0, 1.1, 2.3, 3.2, 4.6],
    [1, 3, 2, 5, 4],
    [1, 3, Number.NaN, 5, 4],
  ];
  const search = (curves: number[][]) => {
    const offsets = Array.from({ length: curves.length + 1 }, (_, curve) => 5 * curve);
    const given = { times: curves.flatMap(() => times), values: curves.flat(), offsets };
    return client.periodogram({ inputs: given, frequencies: { max: 1 } });
  };
  await expect(search([broken])).rejects.toMatchObject({ name: 'ApiError', code: 'non_finite_input' });
  await search([sound, sound]);
  expect(warnings).toEqual([]);
  const { failures } = await search([sound, ...Array(120).fill(broken)]);
  expect(warnings).toEqual([[expect.stringMatching(/^120 of 121 curves.*curve 1:/), { code: 'NFFT_FAILED_CURVES' }]]);
  expect([...failures!.data]).toEqual([0, ...Array(120).fill(2)]);
});

test('a highest peak at an end of the grid warns', async () => {
  const warnings = watchWarnings();
  const times = Array.from({ length: 50 }, (_, day) => day + Math.sin(day) / 3);
  const search = (values: number[]) => client.periodogram({ inputs: { times, values }, frequencies: { max: 0.4 } });
  await search(times.map(Math.sin));
  expect(warnings).toEqual([]);
  await search(times);
  expect(warnings).toEqual([[expect.stringContaining('an end of the frequency grid'), { code: 'NFFT_EDGE_PEAK' }]]);
});

test('an inverse warns only if it has missed its residual', async () => {
  const warnings = watchWarnings();
  const { shape, residuals } = await client.inverse({ modes: [3, 2], inputs, iterations: 1001 });
  expect([shape, residuals?.shape, warnings]).toEqual([[3, 2], [1001], []]);
  await client.inverse({ modes, inputs, iterations: 3, residual: 0 });
  await client.inverse({ modes, inputs, iterations: 2 });
  expect(warnings).toEqual([[expect.stringContaining('2 steps'), { code: 'NFFT_NOT_CONVERGED' }]]);
});

test("a plan's period holds for each of its operations", async () => {
  const period = [10, 20];
  const stretched = { ...problem.nodes, real: problem.nodes.real.map((node, at) => node * period[at % 2]) };
  const plan = client.plan(stretched, { modes, period });
  const image = await plan.adjoint(problem.data);
  expectClose(parts(image), problem.exact());
  watchWarnings();
  for (const { job } of [await plan.forward(image), await plan.density(), await plan.inverse(problem.data)]) {
    expect(job.spec).toMatchObject({ period });
  }
});

test('a lost answer makes no second job', async () => {
  const before = await countJobs();
  const { flaky } = await faultyClient(['lose', 502, 'cut']);
  expectClose(parts(await flaky.adjoint({ modes, inputs })), problem.exact());
  expect(await countJobs()).toBe(before + 1);
});

test('a download resumes where it broke, and retries end', async () => {
  const data = new Float64Array(100_000).map((_, at) => at);
  const { flaky, ranges } = await faultyClient(['cut', 503]);
  expect((await flaky.download(await client.store(data))).data).toEqual(data);
  expect(ranges[2]).toMatch(/^bytes=[1-9]\d*-$/);
  await expect((await faultyClient(Array(99).fill(503))).flaky.workers()).rejects.toThrow('answered 503');
});

test('an abort cancels the job', async () => {
  const abort = new AbortController();
  const many = new Float64Array(100_000).fill(0.1);
  const running = client.adjoint(
    { modes: [1e6], method: 'direct', inputs: { nodes: many, samples: many } },
    { signal: abort.signal, onProgress: ({ stage }) => stage === 'running' && abort.abort() },
  );
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  expect((await client.jobs()[Symbol.asyncIterator]().next()).value.status).toBe('canceled');
});
