import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import { ConnectionLostError, encodeFrame } from '../../src/calls/frames.js';
import { SocketReader } from '../../src/calls/socket-reader.js';
import { listen } from './go-betweens.js';

test.each([1, 2, 3, 4])('frames and values arrive whole however they are cut, with seed %i', async (seed) => {
  const random = new Random(seed);
  const someSize = () => Math.floor(2 ** (22 * random.uniform())) - 1;
  const server = createServer();
  const reader = new SocketReader('127.0.0.1', (await listen(server)).port);
  const [sender] = (await once(server, 'connection')) as Socket[];
  // The pattern's length is a prime, so that a piece in the wrong place shows.
  const pattern = Buffer.from(Array.from({ length: 1009 }, () => 256 * random.uniform()));
  const arrays = Array.from({ length: 40 }, () => Buffer.alloc(someSize(), pattern));
  const all = Buffer.concat(arrays.flatMap((values, index) => [encodeFrame({ index }), values]));
  const cuts = [0];
  while (cuts.at(-1)! < all.length) cuts.push(cuts.at(-1)! + someSize());

  async function send() {
    for (let piece = 1; piece < cuts.length; piece++) {
      sender.write(all.subarray(cuts[piece - 1], cuts[piece]));
      await new Promise(setImmediate);
    }
    sender.end('less than is asked for');
  }
  const sending = send();
  for (const [index, values] of arrays.entries()) {
    expect(await reader.read()).toEqual({ index });
    if (random.uniform() < 0.3) await new Promise(setImmediate);
    const inPieces = random.uniform() < 0.3;
    const target = inPieces ? await buffer(reader.pieces(values.length)) : Buffer.alloc(values.length);
    if (!inPieces) await reader.readInto(target);
    expect(target.equals(values)).toBe(true);
  }
  await expect(reader.readInto(Buffer.alloc(2 ** 20))).rejects.toThrow(ConnectionLostError);
  await sending;
});
