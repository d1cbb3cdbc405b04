/** The API between callers and workers. The tests share one cluster, and run in order. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { decodeNpy } from '../../src/arrays/values.js';
import { Session } from '../../src/calls/session.js';
import { readTicket } from '../../src/calls/tickets.js';
import { npzOf } from '../clients/samples.js';
import { Caller, expectProblem, expectStatus, formOf } from '../support/caller.js';
import { faults, withFaults } from '../support/faults.js';
import { framedBody, framedCall, inFrames, readAnswer, startFramedCall } from '../support/framed-calls.js';
import { nginx, startNginx } from '../support/nginx.js';
import { type Service, startCluster, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { expectClose, transform } from '../support/transforms.js';

const problem = transform();
const held = { ...problem.spec, ...faults.hold };
const large = transform({ count: 40_000 });
let cluster: Awaited<ReturnType<typeof startCluster>>;
let api: Service;
let worker: Service;
let ann: Caller;
let bob: Caller;

beforeAll(async () => {
  cluster = await startCluster({
    NFFT_API_KEYS: 'annika:ann-secret,bob:bob-secret',
    NFFT_LEASE_SECONDS: 4,
    NFFT_UPLOAD_IDLE_SECONDS: 2,
  });
  api = await cluster.api();
  [ann, bob] = [new Caller(api.url, 'ann-secret'), new Caller(api.url, 'bob-secret')];
});

const call = (caller: Caller, body: unknown) => caller.call('POST', '/v1/calls', body);
const askForTicket = (caller: Caller, body?: object) => caller.call('POST', '/v1/calls/tickets', body);

function openRedis() {
  const redis = new Redis(cluster.settings.NFFT_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  return redis;
}

/** The sum of the samples that match. */
async function metric(pattern: RegExp) {
  const lines = (await ann.get('/metrics')).bytes.toString().split('\n');
  return lines.filter((line) => pattern.test(line)).reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** A call that runs until it is canceled, once its first progress has come. */
async function startHeldCall(caller: Caller, spec: object = held, files: Record<string, Buffer> = problem.files()) {
  const { outgoing, reader } = startFramedCall(caller);
  outgoing.end(framedBody(spec, files));
  expect(await (await reader).read()).toHaveProperty('progress');
  return { outgoing, reader: await reader };
}

test('with no worker, or none within reach, calls are refused with the cause', async () => {
  expectProblem(await call(ann, problem.inline), 503, 'call_refused', /No worker/);
  expectProblem(await askForTicket(ann), 503, 'call_refused', /NFFT_CALL_HOST/);
  expectProblem(await askForTicket(ann, { backend: 'cuda' }), 422, 'no_worker');

  // It listens on 127.0.0.1 only.
  const hidden = await cluster.worker({ NFFT_BACKEND: 'cpu', NFFT_CALL_ADDRESSES: '127.0.0.2' });
  expectProblem(await call(ann, problem.inline), 503, 'call_refused', /127\.0\.0\.2.*NFFT_CALL_HOST/);
  await hidden.kill('SIGTERM');
  worker = await cluster.worker({ ...withFaults, NFFT_CALL_IDLE_SECONDS: 5 });
  expectStatus(await call(ann, problem.inline), 200);
});

test('calls leave nothing in the store or in Redis', async () => {
  const redis = openRedis();
  const state = async () => [(await redis.keys('*')).sort(), statSync(join(cluster.folder, 'arrays')).mtimeMs];
  const monitor = await redis.monitor();
  onTestFinished(() => monitor.disconnect());
  let commands = '';
  monitor.on('monitor', (_time, words) => (commands += `${words.join(' ')}\n`));
  const before = await state();

  expectStatus(await call(ann, problem.inline), 200);
  expectStatus(await call(ann, formOf({ spec: JSON.stringify(problem.spec), data: npzOf(problem.files()) })), 200);
  expect(await framedCall(ann, large.spec, large.files())).toHaveProperty('result');

  expect(await state()).toEqual(before);
  await redis.echo('the end');
  await until(() => commands.includes('the end'));
  // Whatever is recorded of a job or an array names its owner.
  expect(commands).not.toContain('annika');
});

test("a key cannot use another's arrays, whichever sessions are idle", async () => {
  const { nodes, samples } = problem.files();
  const spec = { ...problem.spec, inputs: await ann.store({ nodes }) };
  for (let round = 0; round < 2; round++) {
    expectClose(decodeNpy((await framedCall(ann, spec, { samples })).outputs.coefficients), problem.exact());
    expectProblem(await bob.call('POST', '/v1/calls', framedBody(spec, { samples }), inFrames), 422, 'array_not_found');
  }
  expectProblem(await call(new Caller(api.url), problem.inline), 401, 'unauthorized');
  expectProblem(await askForTicket(new Caller(api.url)), 401, 'unauthorized');
});

test("a ticket opens a session for its key, and the worker's signing key shows nowhere", async () => {
  const answer = await askForTicket(bob, {});
  const ticket = expectStatus(answer, 200);
  (await Session.open(ticket)).close();

  const { callPort } = JSON.parse((await openRedis().hget('{nfft}:workers', ticket.worker))!);
  const permit = readTicket(callPort.signingKey, ticket.ticket);
  expect(permit).toMatchObject({ owner: 'bob', keepMs: 24 * 3600_000 });
  expect(permit.untilMs).toBeLessThanOrEqual(callPort.clockMs + 60_000);
  const answers = [answer, await bob.get('/v1/workers'), await bob.get('/metrics'), await call(bob, problem.inline)];
  for (const text of [...answers.map(({ bytes }) => bytes.toString()), api.output, worker.output])
    expect(text).not.toContain(callPort.signingKey);
});

test('the metrics count calls that go straight to a worker', async () => {
  const inputs = await ann.store({ nodes: problem.files().nodes });
  const session = await Session.open(expectStatus(await askForTicket(ann), 200));
  await session.send({ spec: { operation: 'density', modes: [8, 8], inputs }, arrays: [] });
  await session.answer();
  await until(() => metric(/^nfft_calls_ended_total.*"density",status="completed"/));
  expect(await metric(/^nfft_call_step_seconds_count.*"density".*"total"/)).toBe(1);
  expect(await metric(/^nfft_call_step_seconds_bucket.*"\+Inf".*"density".*"total"/)).toBe(1);
  expect(await metric(/^nfft_call_step_seconds_sum.*"density".*"total"/)).toBeGreaterThan(0);
  expect(await metric(/^nfft_calls_ended_total.*status="failed",code="array_not_found"/)).toBe(2);
  expect(await metric(/^nfft_worker_call_memory_bytes/)).toBeGreaterThan(0);
  session.close();
});

test('hanging up cancels a call', async () => {
  (await startHeldCall(ann)).outgoing.destroy();
  await until(() => metric(/^nfft_calls_ended_total.*status="canceled"/));
  expectStatus(await call(ann, problem.inline), 200);
});

test.skipIf(!nginx)('behind nginx, progress comes at once, a hang-up cancels, and large calls pass', async () => {
  const proxied = new Caller(await startNginx(api.url), 'ann-secret');
  (await startHeldCall(proxied)).outgoing.destroy();
  await until(async () => (await metric(/^nfft_calls_ended_total.*status="canceled"/)) === 2);
  const [direct, relayed] = [
    await framedCall(ann, large.spec, large.files()),
    await framedCall(proxied, large.spec, large.files()),
  ];
  expectClose(decodeNpy(relayed.outputs.coefficients), decodeNpy(direct.outputs.coefficients), 1e-12);
});

test("an upload that stalls is ended, and the worker's memory is freed", async () => {
  const { outgoing, answer } = rawRequest(`${api.url}/v1/calls`, 'POST', { ...ann.headers, ...inFrames });
  outgoing.write(framedBody(large.spec, large.files()).subarray(0, 1000));
  expect(await answer).toMatchObject({ status: 408, body: { code: 'upload_timeout' } });
  // By then the worker has also closed the idle sessions.
  await until(async () => (await metric(/^nfft_worker_call_memory_bytes/)) === 0);
  expect(await framedCall(ann, large.spec, large.files())).toHaveProperty('result');
  expect(api.records.filter(({ level }) => level >= 50)).toEqual([]);
});

test('the same stored nodes lead to the same worker from any API, and other calls are spread', async () => {
  const [second] = await Promise.all([cluster.api(), cluster.worker(withFaults)]);
  const callers = [ann, new Caller(second.url, 'ann-secret')];
  const workerOf = async (caller: Caller, body: object) => expectStatus(await call(caller, body), 200).device.worker;
  await until(async () => (await workerOf(ann, problem.inline)) !== (await workerOf(ann, problem.inline)));

  const chosen = new Set();
  await until(async () => {
    const { nodes } = await ann.store({ nodes: problem.files().nodes });
    const { worker: id } = expectStatus(await askForTicket(ann, { nodes: nodes.id }), 200);
    const body = { ...problem.spec, inputs: { nodes, samples: problem.data } };
    for (const caller of [...callers, ...callers]) expect(await workerOf(caller, body)).toBe(id);
    return chosen.add(id).size === 2;
  });
  await second.kill();
});

/** A spec on stored nodes, and the process of the worker that they lead to. */
async function boundToWorker() {
  const inputs = await ann.store({ nodes: problem.files().nodes });
  const ticket = expectStatus(await askForTicket(ann, { nodes: inputs.nodes.id }), 200);
  const { pid } = (await ann.workers()).find(({ id }) => id === ticket.worker);
  return { spec: { ...problem.spec, inputs }, id: ticket.worker, pid, samples: problem.files().samples };
}

test.each(['SIGKILL', 'SIGSTOP'])('after a %s of its worker, a call in frames gets worker_lost', async (signal) => {
  await until(async () => (await ann.workers()).length === 2);
  const { spec, pid, samples } = await boundToWorker();
  const { reader } = await startHeldCall(ann, { ...spec, ...faults.hold }, { samples });
  process.kill(pid, signal);
  expect((await readAnswer(reader)).error).toMatchObject({ code: 'worker_lost' });
  expectClose(decodeNpy((await framedCall(ann, spec, { samples })).outputs.coefficients), problem.exact());
  if (signal === 'SIGSTOP') process.kill(pid, 'SIGKILL');
});

test('the API sends a form again when its worker is lost', async () => {
  await until(async () => (await ann.workers()).length === 2);
  const { spec, id, pid, samples } = await boundToWorker();
  const send = () => call(ann, formOf({ spec: JSON.stringify(spec), samples }));
  expect(expectStatus(await send(), 200).device.worker).toBe(id);
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(pid, 'SIGKILL'));
  const { device, outputs } = expectStatus(await send(), 200);
  expect(device.worker).not.toBe(id);
  expectClose(outputs.coefficients, problem.exact());
});
