/** The TypeScript client's calls: each way, the choice among them, and what happens when one fails. */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Random } from '../../bench/random.js';
import { Session } from '../../src/calls/session.js';
import { sessionsPerWorker } from '../../src/client/session-pool.js';
import { type ArrayResult, Client, type ClientOptions, encodeNpy } from '../../src/index.js';
import { optionalProgram, type Service, scratchFolder, start, until } from '../support/processes.js';
import { apiProxy, listen, workerProxy } from './go-betweens.js';
import { userProgram } from './user-program.js';

let service: Service;
beforeAll(async () => {
  service = await start('serve');
});

function clientOf(options: ClientOptions = {}) {
  const client = new Client({ url: service.url, ...options });
  onTestFinished(() => client.close());
  return client;
}

const random = new Random(13);
const noise = (length: number) => Float64Array.from({ length }, () => random.uniform() - 0.5);

/** As many nodes as modes, so that a result fits in the place of its input. */
function problemOf(size: number, batch: number[] = []) {
  const coefficients = { shape: [...batch, size], data: noise(2 * size * (batch[0] ?? 1)), complex: true };
  const [nodes, modes] = [noise(size), [size]];
  return { nodes, modes, coefficients, request: { modes, inputs: { nodes, coefficients } } };
}
const small = problemOf(50);
/** Over a megabyte each way, in a size that no number of threads divides. */
const large = problemOf(1009, [67]);
const endless = { modes: [1e6], method: 'direct' as const, inputs: { nodes: noise(1e5), samples: noise(1e5) } };
const call = { keep: false };

function expectSame(actual: Pick<ArrayResult, 'shape' | 'data' | 'complex'>, expected: ArrayResult) {
  const kindOf = ({ shape, complex, data }: typeof actual) => [shape, complex, data.constructor, data.length];
  expect(kindOf(actual)).toEqual(kindOf(expected));
  expect(actual.data.findIndex((value, at) => !(Math.abs(value - expected.data[at]) < 1e-9))).toBe(-1);
}

function sharedMemories() {
  return readdirSync('/proc/self/fd').filter((descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`).startsWith('/memfd:nfft-');
    } catch {
      return false;
    }
  });
}

describe.each([
  ['auto', 'shared'],
  ['streams', 'inline'],
  ['relay', 'relay'],
  ['off', 'job'],
] as const)('with calls: %s', (calls, via) => {
  test(`a plan gives a job's result and record, via ${via}, which outlive the next call`, async () => {
    const client = clientOf({ calls });
    for (const { nodes, modes, coefficients, request } of [small, large, problemOf(1009, [600])]) {
      const expected = await client.forward(request);
      const plan = client.plan(nodes, { modes });
      const result = await plan.forward(coefficients);
      const again = await plan.forward(coefficients);
      await plan.forward({ ...coefficients, data: coefficients.data.toReversed() });
      expect([expected.via, result.via]).toEqual(['job', via]);
      for (const each of [result, again]) expectSame(each, expected);
      const { status, device, report, outputs } = expected.job;
      const settings = { ...expected.job.settings, computeMs: expect.any(Number) };
      const samples = { ...outputs.samples, id: expect.any(String) };
      expect(result.job).toMatchObject({ status, settings, device, report, outputs: { samples } });
      expect(result.job.timings.total).toBeGreaterThan(0);
      await expect(client.job(result.job.id)).rejects.toMatchObject({ code: 'not_found' });
      await plan.close();
    }
  });

  test('further outputs and empty ones come too', async () => {
    const client = clientOf({ calls });
    const curve = { times: noise(30), values: noise(30) };
    const search = { inputs: curve, frequencies: { max: 20 }, power: true };
    const [found, expected] = [await client.periodogram(search, call), await client.periodogram(search)];
    expect([found.via, found.peaks, found.power]).toEqual([via, expected.peaks, expected.power]);
    const none = await client.forward({ inputs: { nodes: [], coefficients: [1, 2] } }, call);
    expect(none).toMatchObject({ via, shape: [0], data: new Float64Array() });
  });

  test("errors are a job's", async () => {
    const client = clientOf({ calls });
    const { nodes, coefficients } = small;
    for (const change of [
      { modes: [7] },
      { tolerance: Number.NaN },
      { backend: 'abacus' as never },
      { inputs: { nodes: [9], coefficients } },
      { inputs: { nodes, coefficients: Array(50).fill(Number.NaN) } },
      { inputs: { nodes: { id: '00000000-0000-4000-8000-000000000000' }, coefficients } },
      { inputs: { nodes, coefficients, targets: [1] } },
    ]) {
      const request = { ...small.request, ...change };
      const { code, message } = await client.forward(request).catch((error) => error);
      await expect(client.forward(request, call)).rejects.toMatchObject({ name: 'ApiError', code, message });
    }
    expect((await client.forward(small.request, call)).via).toBe(via);
  });

  test('`out` takes the result, even where it is the input, and must fit', async () => {
    const client = clientOf({ calls });
    const expected = await client.forward(large.request);
    const out = new Float64Array(expected.data.length + 2).subarray(1, -1);
    const result = await client.forward(large.request, { ...call, out });
    expect(result.data.buffer).toBe(out.buffer);
    expectSame({ ...result, data: out }, expected);

    const plan = client.plan(large.nodes, { modes: large.modes });
    const both = structuredClone(large.coefficients);
    await plan.forward(both, { out: both });
    expectSame(both, expected);

    const wrong = (out: unknown) => plan.forward(large.coefficients, { out: out as never });
    await expect(wrong([0])).rejects.toThrow('out: expected a Float32Array, a Float64Array');
    await expect(wrong(new Float32Array(out.length))).rejects.toThrow(`a Float64Array of ${out.length} numbers`);
    await expect(wrong(new Float64Array(4))).rejects.toThrow('got a Float64Array of 4');
    await expect(wrong({ ...both, shape: [1009, 67] })).rejects.toThrow('expected the shape (67, 1009)');
    expectSame(await plan.forward(large.coefficients), expected);
    await plan.close();
  });

  test('an abort frees the device', async () => {
    const client = clientOf({ calls });
    const abort = new AbortController();
    const onProgress = ({ stage, total }: { stage: string; total: number }) =>
      stage === 'running' && total > 0 && abort.abort();
    const running = client.adjoint(endless, { ...call, signal: abort.signal, onProgress });
    await expect(running).rejects.toMatchObject({ name: 'AbortError' });
    await until(async () => (await client.forward(small.request, call)).via === via);
  });
});

test('the limit comes from NFFT_CALLS, and is checked', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('NFFT_CALLS', 'relay');
  expect((await clientOf().forward(small.request, call)).via).toBe('relay');
  vi.stubEnv('NFFT_CALLS', 'fast');
  expect(() => new Client()).toThrow('NFFT_CALLS: expected one of auto, streams, relay, off, got "fast"');
});

test('a file is read by a job, which is then deleted', async () => {
  const [client, path] = [clientOf(), join(scratchFolder(), 'samples.npy')];
  writeFileSync(path, encodeNpy({ shape: [1], real: [2] }));
  const { via, job } = await client.adjoint({ modes: [2], inputs: { nodes: [0], samples: { path } } }, call);
  expect(via).toBe('job');
  await expect(client.job(job.id)).rejects.toMatchObject({ code: 'not_found' });
});

test('a host that does not answer is tried once, and again later', async () => {
  const mute = await listen(createServer());
  let port: number | undefined = mute.port;
  const proxy = await apiProxy(service.url, { ticket: (ticket) => ({ port: port ?? ticket.port }) });
  const client = clientOf({ url: proxy.url });
  for (let calls = 0; calls < 4; calls++) expect((await client.forward(small.request, call)).via).toBe('relay');
  expect(mute.sockets.map(({ bytesRead }) => bytesRead)).toEqual([0]);

  port = undefined;
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  expect((await client.forward(small.request, call)).via).toBe('shared');
});

test.each([
  ['a server without calls is asked once', 'not_found', 'auto', ['/v1/calls/tickets', '/v1/calls']],
  ['a refusal of a ticket holds for one call', 'call_refused', 'auto', ['/v1/calls/tickets', '/v1/calls/tickets']],
  ["the relay's refusal does too", 'call_refused', 'relay', ['/v1/calls', '/v1/calls']],
  ['a call whose workers keep dying is given up', 'worker_lost', 'relay', Array(6).fill('/v1/calls')],
] as const)('%s, and jobs do the work', async (_name, refusal, calls, asked) => {
  const proxy = await apiProxy(service.url, { refusal });
  const client = clientOf({ url: proxy.url, calls });
  for (let runs = 0; runs < 2; runs++) expect((await client.forward(small.request, call)).via).toBe('job');
  expect(proxy.posted.filter((path) => path !== '/v1/jobs')).toEqual(asked);
});

test.each([
  [1, 'inline'],
  [99, 'job'],
])('an answer that breaks off %i times is asked for again with whole inputs', async (cuts, via) => {
  const proxy = await workerProxy(service.url, { cuts, cutAt: 500_000 });
  const client = clientOf({ url: proxy.url, calls: 'streams' });
  const coefficients = structuredClone(large.coefficients);
  const result = await client.forward({ inputs: { nodes: large.nodes, coefficients } }, { ...call, out: coefficients });
  expect([result.via, proxy.sessions.length]).toEqual([via, Math.min(cuts + 1, 3)]);
  expectSame(result, await client.forward(large.request));
});

test('calls at once share a few sessions, which `close` lets go', async () => {
  const proxy = await workerProxy(service.url);
  const client = clientOf({ url: proxy.url });
  const problems = Array.from({ length: 12 }, (_, index) => problemOf(300, [20 * index + 1]));
  const abort = new AbortController();
  const running = Promise.all(problems.map(({ request }) => client.forward(request, call)));
  const last = client.forward(small.request, { ...call, signal: abort.signal });
  abort.abort();
  await expect(last).rejects.toMatchObject({ name: 'AbortError' });
  for (const [index, result] of (await running).entries())
    expectSame(result, await client.forward(problems[index].request));
  expect(proxy.sessions).toHaveLength(sessionsPerWorker);
  expect(sharedMemories()).not.toEqual([]);
  await client.close();
  expect(sharedMemories()).toEqual([]);
  await until(() => proxy.openSessions() === 0);
});

test('a ticket is renewed on the same session', async () => {
  const workers = await workerProxy(service.url);
  const proxy = await apiProxy(workers.url, { ticket: () => ({ seconds: 0.2 }) });
  const client = clientOf({ url: proxy.url });
  await until(async () => (await client.forward(small.request, call)).via && proxy.count('/v1/calls/tickets') > 3);
  expect([workers.sessions.length, proxy.count('/v1/calls'), proxy.count('/v1/jobs')]).toEqual([1, 0, 0]);
});

test('an idle session does not keep a program from ending', async () => {
  const script = `
    const { via } = await client.adjoint({ modes: [2], inputs: { nodes: [0], samples: [1] } }, { keep: false });
    await new Promise(setImmediate);
    console.log(via, process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind)));`;
  const program = userProgram(script, { NFFT_URL: service.url });
  expect([await program.exited, program.output]).toEqual([0, 'shared []']);
});

const openssl = optionalProgram('openssl');
test.skipIf(!openssl)('a client with an https address asks for no ticket', async () => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(scratchFolder(), name));
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync(openssl!, [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const proxy = await apiProxy(service.url, { tls: { key: readFileSync(key), cert: readFileSync(cert) } });
  const script = 'console.log((await client.plan([0], { modes: [2] }).adjoint([1])).via);';
  const program = userProgram(script, { NFFT_URL: proxy.url, NFFT_CALLS: 'streams', NODE_EXTRA_CA_CERTS: cert });
  expect([await program.exited, program.output, proxy.posted]).toEqual([0, 'relay', ['/v1/arrays', '/v1/calls']]);
});

describe('with a worker that comes and goes', () => {
  let own: Service;
  beforeAll(async () => {
    own = await start('serve', { NFFT_CALL_IDLE_SECONDS: 1 });
  });

  test('a session that the worker closed leaves no descriptor, and the next call opens another', async () => {
    const client = clientOf({ url: own.url });
    const first = await client.forward(large.request, call);
    expect(sharedMemories()).toHaveLength(2);
    await until(() => sharedMemories().length === 0);
    const second = await client.forward(large.request, call);
    expect(second.via).toBe('shared');
    expectSame(second, first);
  });

  test("a session ends on the worker's silence, and not on its own process's", async () => {
    const [{ pid }] = await clientOf({ url: own.url }).workers();
    const ticket = await (await fetch(`${own.url}/v1/calls/tickets`, { method: 'POST' })).json();
    const session = await Session.open(ticket as never, 500);
    const reserving = session.reserve(2 ** 20);
    await new Promise((resolve) => process.nextTick(resolve));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
    await reserving;
    process.kill(pid, 'SIGSTOP');
    onTestFinished(() => void process.kill(pid, 'SIGCONT'));
    await expect(session.reserve(2 ** 21)).rejects.toMatchObject({ name: 'ConnectionLostError' });
    expect(session.closed).toBe(true);
  });

  test('a call whose worker is killed still gives its result, and later ones find the new worker', async () => {
    const client = clientOf({ url: own.url });
    const expected = await client.forward(large.request, call);
    const [{ pid }] = await client.workers();
    process.kill(pid, 'SIGSTOP');
    const onProgress = vi.fn().mockImplementationOnce(() => process.kill(pid, 'SIGKILL'));
    expectSame(await client.forward(large.request, { ...call, onProgress }), expected);
    await until(async () => (await client.forward(small.request, call)).via === 'shared');
    await client.close();
    expect(sharedMemories()).toEqual([]);
  });
});
