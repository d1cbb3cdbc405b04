/** The relay with one worker, which may be full, restart or close a session. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MemoryBudget, MemoryKeeper } from '../../src/api/memory-keeper.js';
import { encodeFrame } from '../../src/calls/frames.js';
import { expectProblem, expectStatus } from '../support/caller.js';
import { faults, withFaults } from '../support/faults.js';
import { framedCall, inFrames } from '../support/framed-calls.js';
import { freePort, type Service, start } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { expectClose, transform } from '../support/transforms.js';

const problem = transform();
let service: Service;

/** Stands between the API and the worker. It can break the next session that speaks, as if it had just been closed. */
const link = createServer((near) => {
  const far = connect(port, '127.0.0.1').on('error', () => near.destroy());
  near.on('error', () => {}).on('close', () => far.destroy());
  near.on('data', (bytes) => {
    if (breaksNext) near.destroy();
    else far.write(bytes);
    breaksNext = false;
  });
  far.pipe(near);
});
let port: number;
let breaksNext = false;

beforeAll(async () => {
  port = await freePort();
  await once(link.listen(port, '127.0.0.2'), 'listening');
  const calls = { NFFT_CALL_PORT: port, NFFT_CALL_ADDRESSES: '127.0.0.2', NFFT_CALL_MEMORY_BYTES: '16MiB' };
  service = await start('serve', { ...withFaults, ...calls, NFFT_MAX_ATTEMPTS: 2, NFFT_RELAY_MEMORY_BYTES: '100KiB' });
});
afterAll(() => void link.close());

const call = (spec: object) => service.caller.call('POST', '/v1/calls', spec);

test("calls share the API's memory, and give it back", async () => {
  const { nodes } = problem.files();
  const budget = new MemoryBudget(1.5 * nodes.length);
  const [first, second] = [new MemoryKeeper(budget, 1e9), new MemoryKeeper(budget, 1e9)];
  await first.keepArray([nodes].values());
  await expect(second.keepArray([nodes].values())).rejects.toMatchObject({ code: 'call_refused' });
  first.release();
  expect(await second.keepArray([nodes].values())).toMatchObject({ shape: problem.nodes.shape });
});

test("a call past the API's memory is refused, and those that have ended hold none", async () => {
  expectProblem(await call(transform({ count: 4000 }).inline), 503, 'call_refused', /NFFT_RELAY_MEMORY_BYTES/);
  for (let round = 0; round < 3; round++) expectStatus(await call(transform({ count: 2000 }).inline), 200);
});

test('a call that the worker has no room for is refused before its values are sent', async () => {
  const { outgoing, answer } = rawRequest(`${service.url}/v1/calls`, 'POST', inFrames);
  const arrays = [{ name: 'samples', descr: '<c8', shape: [2 ** 24], fortranOrder: false }];
  outgoing.write(encodeFrame({ spec: problem.spec, arrays }));
  expect(await answer).toMatchObject({ status: 503, body: { code: 'call_refused' } });
  outgoing.destroy();
});

test.each([60, 40_000])('a call on %i nodes outlives an idle session that was closed unnoticed', async (count) => {
  const { spec, files } = transform({ count });
  expect(await framedCall(service.caller, spec, files())).toHaveProperty('result');
  breaksNext = true;
  expect(await framedCall(service.caller, spec, files())).toHaveProperty('result');
  expect(breaksNext).toBe(false);
});

test('a call waits for the only worker to restart, and one that kills every worker is given up', async () => {
  expectStatus(await call(problem.inline), 200);
  expectClose(
    expectStatus(await call({ ...problem.inline, ...faults.poisonOnce }), 200).outputs.coefficients,
    problem.exact(),
  );
  expectProblem(await call({ ...problem.inline, ...faults.crash }), 500, 'worker_lost');
});
