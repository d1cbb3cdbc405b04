/** Sessions straight with a worker. The tests share one cluster, and run in order. */
import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { encodeNpyHeader, parseNpyHeader } from '../../src/arrays/npy.js';
import { decodeNpy } from '../../src/arrays/values.js';
import { FrameReader, writeFrame } from '../../src/calls/frames.js';
import { readReply, Session } from '../../src/calls/session.js';
import { dataBytes } from '../../src/spec/dtype.js';
import { Caller, expectStatus } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { expectRefusal, type Service, startCluster, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

const problem = transform();
const mebibyte = 2 ** 20;
let cluster: Awaited<ReturnType<typeof startCluster>>;
let worker: Service;
let ann: Caller;
let bob: Caller;

beforeAll(async () => {
  cluster = await startCluster({
    NFFT_API_KEYS: 'ann:ann-secret,bob:bob-secret',
    NFFT_TICKET_SECONDS: 4,
    NFFT_RETENTION_SECONDS: 3,
    NFFT_CALL_IDLE_SECONDS: 8,
    NFFT_CALL_MEMORY_BYTES: '32MiB',
    NFFT_MEMORY_BYTES: '16MB',
    NFFT_OVERLAP: 'off',
  });
  const api = await cluster.api();
  worker = await cluster.worker(withFaults);
  [ann, bob] = [new Caller(api.url, 'ann-secret'), new Caller(api.url, 'bob-secret')];
});

const ticketOf = async (caller: Caller) => expectStatus(await caller.call('POST', '/v1/calls/tickets', {}), 200);

async function open(caller = ann) {
  const session = await Session.open(await ticketOf(caller));
  onTestFinished(() => session.close());
  return session;
}

async function send(session: Session, spec: object, files: Record<string, Buffer>, members: object = {}) {
  const headers = Object.entries(files).map(([name, file]) => ({ name, file, ...parseNpyHeader(file)! }));
  const arrays = headers.map(({ name, descr, shape, fortranOrder }) => ({ name, descr, shape, fortranOrder }));
  await session.reserve(headers.reduce((sum, { file }) => sum + file.length, 0));
  const values = headers.map(({ file, offset }) => file.subarray(offset));
  await session.send({ spec, arrays, ticket: (await ticketOf(ann)).ticket, ...members }, values);
  return session.answer();
}

/** Ann's call, with its first output. */
async function call(session: Session, spec: object = problem.spec, files = problem.files(), members?: object) {
  const [output] = (await send(session, spec, files, members)).arrays;
  const values = Buffer.alloc(dataBytes(output));
  await session.receive(values);
  return decodeNpy(Buffer.concat([encodeNpyHeader(output), values]));
}

function expectError(work: Promise<unknown>, code: string, detail = /./) {
  return expect(work).rejects.toMatchObject({ problem: { code, detail: expect.stringMatching(detail) } });
}

test('by default the port is on loopback alone, and one that is taken is named', async () => {
  const { hosts, port } = await ticketOf(ann);
  expect(hosts).toEqual(['127.0.0.1']);
  const hex = port.toString(16).toUpperCase().padStart(4, '0');
  expect(readFileSync('/proc/net/tcp', 'utf8')).toContain(`0100007F:${hex} 00000000:0000 0A`);
  await expectRefusal('worker', { ...cluster.settings, NFFT_CALL_PORT: port }, /NFFT_CALL_PORT.*EADDRINUSE/);
});

test('a ticket serves one key, for a while, and only as it was given out', async () => {
  const [ticket, bobs] = [await ticketOf(ann), await ticketOf(bob)];
  const forged = `${bobs.ticket.split('.')[0]}.${ticket.ticket.split('.')[1]}`;
  await expectError(Session.open({ ...ticket, ticket: forged }), 'unauthorized');
  await expectError(call(await open(bob)), 'unauthorized', /key that opened/);

  const session = await Session.open(ticket);
  onTestFinished(() => session.close());
  await sleep(4100);
  await expectError(Session.open(ticket), 'ticket_expired');
  await expectError(call(session, problem.spec, problem.files(), { ticket: undefined }), 'ticket_expired');
  expectClose(await call(session), problem.exact());
});

test('stored arrays last while calls use them, also through one long call, and then expire', async () => {
  const { nodes, ...files } = problem.files();
  const inputs = await ann.store({ nodes });
  const session = await open();
  for (const end = Date.now() + 4000; Date.now() < end; await sleep(300))
    expectClose(await call(session, { ...problem.spec, inputs }, files as never), problem.exact());
  const long = call(session, { ...problem.spec, ...faults.hold, inputs, deadlineMs: 4500 }, files as never);
  await expectError(long, 'deadline_exceeded');
  expectClose(await call(session, { ...problem.spec, inputs }, files as never), problem.exact());
  await until(async () => (await ann.get(`/v1/arrays/${inputs.nodes.id}`)).status === 404);
});

test.each([
  ['array_not_found', (id: string) => ann.call('DELETE', `/v1/arrays/${id}`)],
  ['array_lost', async (id: string) => rmSync(join(cluster.folder, 'arrays', `${id}.npy`))],
  ['array_lost', async (id: string) => truncateSync(join(cluster.folder, 'arrays', `${id}.npy`), 200)],
])('an array that goes between two calls gives %s', async (code, lose) => {
  const { nodes, ...files } = problem.files();
  const inputs = await ann.store({ nodes });
  const session = await open();
  const again = () => call(session, { ...problem.spec, inputs }, files as never);
  await again();
  await lose(inputs.nodes.id);
  const failure = await until(() =>
    again().then(
      () => false,
      (error) => error,
    ),
  );
  expect(failure.problem.code).toBe(code);
});

test('work that needs splitting or a larger device is refused, and a job then does what it can', async () => {
  const batch = transform({ operation: 'forward', modes: [8], count: 30_000, batch: [40] });
  const session = await open();
  await expectError(call(session, batch.spec, batch.files()), 'call_refused', /parts/);
  expect((await ann.run(batch.spec, batch.files())).settings.parts).toBeGreaterThan(1);
  await expectError(call(session, { ...problem.spec, modes: [1100, 1100] }), 'call_refused', /memory/);
});

test('a call behind a long job is refused, and its session goes on', async () => {
  const session = await open();
  const id = await ann.accept({ ...problem.inline, ...faults.hold });
  await untilRunning(ann, id);
  await until(async () => (await ann.job(id)).progress);
  await expectError(call(session), 'call_refused', /busy/);
  await ann.cancel(id);
  await until(() => call(session).catch(() => false));
});

test('memory has a budget, which a stalled caller gives up to one who needs it', async () => {
  const [stalled, eager] = [await open(bob), await open()];
  await expectError(eager.reserve(33 * mebibyte), 'call_refused', /NFFT_CALL_MEMORY_BYTES/);
  await stalled.reserve(24 * mebibyte);
  const arrays = [{ name: 'samples', descr: '<f8', shape: [3 * mebibyte], fortranOrder: false }];
  await stalled.send({ spec: problem.spec, arrays }, [Buffer.alloc(mebibyte, 7)]);
  await sleep(1100);
  await eager.reserve(24 * mebibyte);
  await expect(stalled.answer()).rejects.toMatchObject({ name: 'ConnectionLostError' });
  expect(readFileSync(eager.inputMemory.path).includes(7), "the other key's bytes").toBe(false);
  expect(() => truncateSync(eager.inputMemory.path, 0)).toThrow(/EPERM/);
});

test('a caller who stalls while it fills shared memory is refused', async () => {
  const session = await open();
  const arrays = ['nodes', 'samples'].map((name) => ({ name, descr: '<f8', shape: [60], fortranOrder: false }));
  await session.send({ spec: { operation: 'adjoint', modes: [8] }, arrays, via: 'shared', counterAt: 4096 });
  await expectError(session.answer(), 'call_refused', /too slowly/);
  expectClose(await call(session), problem.exact());
});

test('a worker takes only so many streams, and has room again when their sessions end', async () => {
  const { hosts, port } = await ticketOf(ann);
  const ask = async (hello: object) => {
    const socket = connect(port, hosts[0]);
    onTestFinished(() => void socket.destroy());
    const reader = new FrameReader(socket);
    await reader.read();
    await writeFrame(socket, hello);
    return { socket, reply: await readReply<{ session: string }>(reader) };
  };
  const sessions = [];
  const openWithStreams = async () => {
    const { socket, reply } = await ask({ ticket: (await ticketOf(ann)).ticket });
    sessions.push(socket);
    for (let stream = 0; stream < 16; stream++) await ask({ join: reply.session, stream });
    return true;
  };
  await Promise.all(Array.from({ length: 64 }, openWithStreams));
  await expectError(openWithStreams(), 'call_refused', /1024 streams/);
  for (const socket of sessions) socket.destroy();
  await until(() => openWithStreams().catch(() => false));
});

test('a silent caller is dropped, and its memory is freed', async () => {
  const session = await open();
  await session.reserve(mebibyte);
  await until(() => session.closed);
  expect(() => readFileSync(session.inputMemory.path)).toThrow(/ENOENT/);
});

test('a memory that holds a result is left alone, and the others are used again', async () => {
  const session = await open();
  const shared = async (seed: number, holding: string[]) => {
    const { spec, files } = transform({ modes: [200, 200], seed });
    return (await send(session, spec, files(), { accept: 'shared', holding })).outputMemory!;
  };
  const first = await shared(1, []);
  const kept = readFileSync(first.path);
  const second = await shared(2, [first.name]);
  expect(second.name).not.toBe(first.name);
  expect(await shared(3, [first.name])).toEqual(second);
  expect(readFileSync(first.path).equals(kept)).toBe(true);
  expect(await shared(4, [second.name])).toEqual(first);
  expect(readFileSync(first.path).equals(kept)).toBe(false);
});

test('a draining worker finishes the call in hand, and takes no other', async () => {
  const [busy, idle] = [await open(), await open()];
  const ticket = await ticketOf(ann);
  const held = call(busy, { ...problem.spec, ...faults.hold });
  await until(() => busy.socket.bytesRead > idle.socket.bytesRead + 10);
  void worker.kill('SIGTERM');
  await until(() => idle.closed);
  await expect(Session.open(ticket)).rejects.toMatchObject({ name: 'ConnectionLostError' });
  release(worker);
  expectClose(await held, problem.exact());
  expect(await worker.exited).toBe(0);
});
