/** Frames that are cut anywhere, damaged or out of order: to the reader, to a worker's port and to the API. */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { ConnectionLostError, encodeFrame, FrameReader } from '../../src/calls/frames.js';
import { type Answer, callType, layOut, type Welcome } from '../../src/calls/messages.js';
import { ServiceError } from '../../src/spec/errors.js';
import type { Ticket } from '../../src/spec/resources.js';
import { type Service, start } from '../support/processes.js';
import { StepwiseCaller, ways } from '../support/stepwise-caller.js';
import { expectClose, transform } from '../support/transforms.js';

const runs = (count: number) => ({
  seed: Number(process.env.NFFT_FUZZ_SEED ?? 1),
  numRuns: count * Number(process.env.NFFT_FUZZ_FACTOR ?? 1),
});

function readerOf(bytes: Uint8Array, cuts: number[] = []) {
  const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).toSorted((a, b) => a - b), bytes.length];
  return new FrameReader(Readable.from(edges.slice(1).map((end, index) => bytes.subarray(edges[index], end))));
}

describe('the reader', () => {
  const cuts = fc.array(fc.nat(), { maxLength: 40 });
  const items = fc.array(
    fc.record({
      frame: fc.dictionary(fc.string({ unit: 'grapheme' }), fc.jsonValue({ stringUnit: 'binary', maxDepth: 2 })),
      values: fc.uint8Array({ maxLength: 200 }),
      inPieces: fc.boolean(),
    }),
    { minLength: 1, maxLength: 5 },
  );

  test('gives the same frames and values under any chunking, and all that came before an early end', () =>
    fc.assert(
      fc.asyncProperty(items, cuts, fc.option(fc.nat()), async (sent, edges, end) => {
        const whole = Buffer.concat(sent.flatMap(({ frame, values }) => [encodeFrame(frame), values]));
        let left = end === null ? whole.length : end % whole.length;
        const reader = readerOf(whole.subarray(0, left), edges);
        const readValues = async (target: Uint8Array, inPieces: boolean) => {
          if (!inPieces) return reader.readInto(target).then(() => target);
          return new Uint8Array(Buffer.concat(await Readable.from(reader.pieces(target.length)).toArray()));
        };
        for (const { frame, values, inPieces } of sent) {
          left -= encodeFrame(frame).length;
          if (left < 0) break;
          expect(JSON.stringify(await reader.read())).toBe(JSON.stringify(frame));
          left -= values.length;
          const reading = readValues(new Uint8Array(values.length), inPieces);
          if (left >= 0) expect(await reading).toEqual(values);
          else await expect(reading).rejects.toThrow(ConnectionLostError);
        }
        await expect(reader.read()).rejects.toThrow(ConnectionLostError);
      }),
      runs(300),
    ));

  test('answers any bytes with an object, `bad_request` or a lost connection', () => {
    const framed = (body: Uint8Array) => Buffer.concat([new Uint8Array(Uint32Array.of(body.length).buffer), body]);
    const bytes = fc.oneof(
      fc.uint8Array(),
      fc.uint8Array().map(framed),
      fc.json().map((json) => framed(Buffer.from(json))),
    );
    return fc.assert(
      fc.asyncProperty(bytes, cuts, async (sent, edges) => {
        const outcome = await readerOf(sent, edges)
          .read()
          .catch((error) => error);
        if (outcome instanceof ServiceError) expect(outcome.code).toBe('bad_request');
        else if (!(outcome instanceof ConnectionLostError))
          expect(Object.getPrototypeOf(outcome)).toBe(Object.prototype);
      }),
      runs(500),
    );
  });
});

/** A frame, or raw values. */
type Piece = object | Uint8Array;
const bytesOf = (pieces: Piece[]) =>
  Buffer.concat(pieces.map((piece) => (piece instanceof Uint8Array ? piece : encodeFrame(piece))));

const oddValue = fc.oneof(
  fc.constantFrom<unknown>(
    undefined,
    null,
    true,
    -1,
    0,
    1,
    0.5,
    16,
    17,
    2 ** 31,
    2 ** 32,
    2 ** 53,
    1e308,
    '',
    '.',
    '__proto__',
  ),
  fc.constantFrom<unknown>(
    'inline',
    'streams',
    'shared',
    'nodes',
    'weights',
    'forward',
    'inverse',
    '>f8',
    '<f2',
    '|b1',
    '<c8',
    '|O',
  ),
  fc.constantFrom<unknown>(
    [],
    {},
    [0],
    [2 ** 31, 2 ** 31],
    Array(40).fill(1),
    { id: 'none' },
    { path: 'none' },
    { toString: 0 },
  ),
  fc.jsonValue({ maxDepth: 2 }),
);

/** Every member and element within a value, as its holder and its name. */
function placesIn(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return [];
  const holder = value as Record<string, unknown>;
  return Object.keys(holder).flatMap((name) => [[holder, name] as [typeof holder, string], ...placesIn(holder[name])]);
}

const strayName = fc.constantFrom(
  'reserve',
  'ticket',
  'join',
  'stream',
  'streams',
  'via',
  'accept',
  'error',
  'progress',
);
const damage = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('member' as const), at: fc.nat(), value: oddValue }) },
  {
    weight: 3,
    arbitrary: fc.record({ kind: fc.constant('stray' as const), at: fc.nat(), name: strayName, value: oddValue }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constantFrom('drop', 'repeat', 'move', 'byte', 'cut'),
      at: fc.nat(),
      to: fc.nat(),
    }),
  },
);
const damages = fc.array(damage, { minLength: 1, maxLength: 2 });
type Damage = typeof damage extends fc.Arbitrary<infer Value> ? Value : never;

function damaged(original: Piece[], all: Damage[]) {
  let pieces = structuredClone(original);
  for (const each of all) {
    const index = each.at % pieces.length;
    const places = pieces.flatMap(placesIn);
    const bytes = bytesOf(pieces);
    if (bytes.length === 0) break;
    if (each.kind === 'member' && places.length > 0) {
      const [holder, name] = places[each.at % places.length];
      holder[name] = structuredClone(each.value);
    } else if (each.kind === 'stray') Object.assign(pieces[index], { [each.name]: structuredClone(each.value) });
    else if (each.kind === 'drop') pieces.splice(index, 1);
    else if (each.kind === 'repeat') pieces.splice(each.to % pieces.length, 0, pieces[index]);
    else if (each.kind === 'move') pieces.splice(each.to % pieces.length, 0, ...pieces.splice(index, 1));
    else if (each.kind === 'cut') pieces = [bytes.subarray(0, each.at % bytes.length)];
    else if (each.kind === 'byte') pieces = [bytes.with(each.at % bytes.length, each.to)];
  }
  return bytesOf(pieces);
}

function expectClear(problem: { status: number; code: string; detail: string }) {
  expect(problem).toMatchObject({ code: expect.any(String), detail: expect.stringMatching(/\w/) });
  expect(problem.status < 500 || problem.code === 'call_refused', JSON.stringify(problem)).toBe(true);
}

/** Reads to the end of the connection, which may only carry whole replies. */
async function readReplies(reader: FrameReader, onReply: (kind: string) => void) {
  for (;;) {
    const frame = await reader.read().catch((error) => {
      if (!(error instanceof ConnectionLostError)) throw error;
    });
    if (!frame) return;
    if ('error' in frame) {
      expectClear(frame.error as never);
      onReply('error');
    } else if ('result' in frame) {
      const { arrays, via = 'inline' } = frame as Answer;
      if (via === 'inline')
        for (const { bytes } of layOut(arrays).extents) await reader.readInto(new Uint8Array(bytes));
      onReply('answer');
    }
  }
}

/** The worker may rightly wait for more. Ending at once would cancel a call before it reached the engine. */
async function hearOut(socket: Socket, reader: FrameReader, outcomes: Set<string>) {
  const reading = readReplies(reader, (kind) => outcomes.add(kind));
  await Promise.race([reading, sleep(12)]);
  socket.end();
  await reading;
}

describe('a service', () => {
  const problem = transform({ modes: [6, 5], count: 8 });
  const { nodes, data } = problem;
  const call = {
    spec: { ...problem.spec, tolerance: 1e-9, inputs: {} },
    arrays: [
      { name: 'nodes', descr: '<f8', shape: nodes.shape, fortranOrder: false },
      { name: 'samples', descr: '<c16', shape: data.shape, fortranOrder: false },
    ],
  };
  const values = [nodes.real, data.real.flatMap((real, index) => [real, data.imag[index]])].map(
    (numbers) => new Uint8Array(Float64Array.from(numbers).buffer),
  );
  let service: Service;
  let caller: StepwiseCaller;
  let granted: Ticket;

  beforeAll(async () => {
    service = await start('serve', { NFFT_CALL_MEMORY_BYTES: '256MiB', NFFT_TICKET_SECONDS: 3600 });
    caller = new StepwiseCaller(service.url);
    granted = await caller.ticket();
  });

  async function greetedConnection() {
    const socket = connect({ host: granted.hosts[0], port: granted.port, noDelay: true });
    const reader = new FrameReader(socket);
    await reader.read();
    return { socket, reader };
  }

  async function expectStillServing(outcomes: Set<string>) {
    expect([...outcomes].toSorted(), 'the damage should be of every degree').toEqual(['answer', 'error']);
    for (const way of ways) {
      const parts = [...new Float64Array((await caller.call(way, call, values, 2)).output.buffer)];
      const [real, imag] = [0, 1].map((part) => parts.filter((_, index) => index % 2 === part));
      expectClose({ shape: problem.spec.modes, real, imag }, problem.exact(), 1e-9);
    }
    caller.abandon()();
    expect(service.records.filter(({ msg }) => msg === 'worker ready')).toHaveLength(1);
    expect(service.records.filter(({ level }) => level >= 50)).toEqual([]);
  }

  test("answers damaged frames on a worker's port with a clear error or a closed connection", async () => {
    const { ticket } = granted;
    const scripts: Piece[][] = [
      [{ ticket }, { reserve: 2 ** 21 }, { ...call, via: 'inline', accept: 'shared' }, ...values],
      [{ ticket }, { ...call, ticket }, ...values, call, ...values],
      [{ ticket }, { ...call, via: 'shared' }],
      [{ ticket }, { ...call, via: 'streams', streams: 2, accept: 'streams' }],
      [{ join: 'none', stream: 0 }, ...values],
    ];
    const outcomes = new Set<string>();
    await fc.assert(
      fc.asyncProperty(fc.nat(scripts.length - 1), damages, async (script, all) => {
        const { socket, reader } = await greetedConnection();
        socket.write(damaged(scripts[script], all));
        await hearOut(socket, reader, outcomes);
      }),
      runs(200),
    );
    await expectStillServing(outcomes);
  });

  test('survives a damaged stream of an open session', async () => {
    const outcomes = new Set<string>();
    await fc.assert(
      fc.asyncProperty(damages, fc.boolean(), async (all, hitsJoin) => {
        const [own, stream] = await Promise.all([greetedConnection(), greetedConnection()]);
        own.socket.write(encodeFrame({ ticket: granted.ticket }));
        const { session } = (await own.reader.read()) as Welcome;
        stream.socket.write(damaged([{ join: session, stream: 0 }], hitsJoin ? all : []));
        const joining = readReplies(stream.reader, (kind) => outcomes.add(kind));
        await Promise.race([once(stream.socket, 'data').catch(() => {}), sleep(12)]);
        stream.socket.end(damaged(values, hitsJoin ? [] : all));
        own.socket.write(encodeFrame({ ...call, via: 'streams', streams: 1 }));
        await Promise.all([hearOut(own.socket, own.reader, outcomes), joining]);
      }),
      runs(80),
    );
    await expectStillServing(outcomes);
  });

  test('answers damaged frames at POST /v1/calls with a clear error', async () => {
    const outcomes = new Set<string>();
    await fc.assert(
      fc.asyncProperty(damages, async (all) => {
        const body = damaged([call, ...values], all);
        const answer = await service.caller.call('POST', '/v1/calls', body, { 'content-type': callType });
        const replies: string[] = [];
        if (answer.status === 200) await readReplies(readerOf(answer.bytes), (kind) => replies.push(kind));
        else expectClear(answer.body);
        expect(replies).toHaveLength(answer.status === 200 ? 1 : 0);
        outcomes.add(replies[0] ?? 'error');
      }),
      runs(200),
    );
    await expectStillServing(outcomes);
  });
});
