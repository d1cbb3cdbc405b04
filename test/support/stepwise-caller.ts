/** A caller that speaks docs/call-protocol.md step by step, so that a test can stall it or hang up between any two. */
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, readlinkSync, readSync, writeSync } from 'node:fs';
import { Agent, type IncomingMessage, request } from 'node:http';
import { connect, type Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { ConnectionLostError, encodeFrame, FrameReader, writeFrame } from '../../src/calls/frames.js';
import {
  type Answer,
  type CallMessage,
  callType,
  layOut,
  type SharedMemory,
  shareOf,
  type Welcome,
} from '../../src/calls/messages.js';
import { CallError, readReply } from '../../src/calls/session.js';
import type { Problem } from '../../src/spec/errors.js';
import { Caller } from './caller.js';

export const ways = ['inline', 'streams', 'shared', 'relay'] as const;
export type Way = (typeof ways)[number];

const opening = ['connected', 'greeted', 'ticket sent', 'reserve sent'];
const exchange = ['half the frame', 'frame sent', 'half the input', 'input sent', 'answered', 'half the output'];
/** The points of a call on a new session. */
export const pointsOf: Record<Way, string[]> = {
  inline: [...opening, ...exchange],
  streams: [...opening, 'join sent', ...exchange],
  shared: [...opening, 'half the frame', 'frame sent', 'input sent', 'answered'],
  relay: exchange,
};

interface Line {
  socket: Socket;
  reader: FrameReader;
}

const halves = (bytes: Uint8Array) => [shareOf(bytes, 0, 2), shareOf(bytes, 1, 2)];

export class StepwiseCaller {
  /** Awaited at each point. What it throws ends the call. */
  atPoint: (point: string) => unknown = () => {};
  /** Gets all that a shared memory holds when it is first opened. */
  onMemory: (content: Buffer) => void = () => {};
  readonly http: Caller;
  #agent = new Agent({ keepAlive: true });
  #relayed?: Writable;
  /** The session's own connection, and then its streams. */
  #lines: Line[] = [];
  #welcome?: Welcome;
  #memories = new Map<string, number>();

  constructor(url: string, secret?: string) {
    this.http = new Caller(url, secret);
  }

  /** Resolves with the bytes of the first output. `streams` is for that way only. */
  call(way: Way, message: CallMessage, values: Uint8Array[], streams = 1) {
    return way === 'relay' ? this.#relay(message, values) : this.#direct(way, message, values, streams);
  }

  /** Forgets its connections and leaves them open. Returns what closes them, by a reset if that is asked for. */
  abandon() {
    const [agent, lines, relayed] = [this.#agent, this.#lines, this.#relayed];
    for (const descriptor of this.#memories.values()) closeSync(descriptor);
    this.#memories.clear();
    [this.#agent, this.#lines, this.#welcome, this.#relayed] = [
      new Agent({ keepAlive: true }),
      [],
      undefined,
      undefined,
    ];
    return (reset = false) => {
      for (const { socket } of lines) {
        if (reset && !socket.destroyed && !socket.connecting) socket.resetAndDestroy();
        else socket.destroy();
      }
      relayed?.destroy();
      agent.destroy();
    };
  }

  async ticket() {
    const { status, body } = await this.http.call('POST', '/v1/calls/tickets', {});
    if (status >= 300) throw new CallError(body);
    return body;
  }

  async #connect(host: string, port: number) {
    const socket = connect({ host, port, noDelay: true });
    const line = { socket, reader: new FrameReader(socket) };
    this.#lines.push(line);
    await this.atPoint('connected');
    await line.reader.read();
    await this.atPoint('greeted');
    return line;
  }

  async #ask<Reply>({ socket, reader }: Line, message: object, point: string) {
    await writeFrame(socket, message);
    await this.atPoint(point);
    return readReply<Reply>(reader);
  }

  async #open(bytes: number, streams: number) {
    if (!this.#welcome) {
      const { hosts, port, ticket } = await this.ticket();
      this.#welcome = await this.#ask<Welcome>(await this.#connect(hosts[0], port), { ticket }, 'ticket sent');
      Object.assign(this.#welcome, await this.#ask(this.#lines[0], { reserve: bytes }, 'reserve sent'));
    }
    const [welcome, [line]] = [this.#welcome, this.#lines];
    if (bytes > welcome.inputMemory.bytes)
      Object.assign(welcome, await this.#ask(line, { reserve: bytes }, 'reserve sent'));
    for (let stream = this.#lines.length - 1; stream < streams; stream++) {
      const { remoteAddress, remotePort } = line.socket;
      if (!remoteAddress || !remotePort) throw new ConnectionLostError('The session has ended');
      await this.#ask(await this.#connect(remoteAddress, remotePort), { join: welcome.session, stream }, 'join sent');
    }
    return welcome;
  }

  #descriptorOf({ path, name }: SharedMemory) {
    const known = this.#memories.get(name);
    if (known !== undefined) return known;
    const isIt = (link: string) => readlinkSync(link) === `/memfd:${name} (deleted)`;
    try {
      if (!isIt(path)) throw new Error('Another file has its place');
      this.#memories.set(name, openSync(path, 'r+'));
      if (!isIt(`/proc/self/fd/${this.#memories.get(name)}`)) throw new Error('Another file took its place');
    } catch (cause) {
      throw new ConnectionLostError('The session has ended', { cause });
    }
    const descriptor = this.#memories.get(name) as number;
    this.onMemory(readFileSync(descriptor));
    return descriptor;
  }

  /** Each of `carriers` takes its share of every array. Without any, the values do not travel. */
  async #send(target: Writable, message: CallMessage, values: Uint8Array[], carriers: Writable[]) {
    const [start, end] = halves(encodeFrame(message));
    target.write(start);
    await this.atPoint('half the frame');
    target.write(end);
    await this.atPoint('frame sent');
    const shares = carriers.map((_, index) =>
      halves(Buffer.concat(values.map((array) => shareOf(array, index, carriers.length)))),
    );
    for (const [index, carrier] of carriers.entries()) carrier.write(shares[index][0]);
    if (carriers.length > 0) await this.atPoint('half the input');
    for (const [index, carrier] of carriers.entries()) carrier.write(shares[index][1]);
  }

  async #receive(reader: FrameReader) {
    const answer = await readReply<Answer>(reader);
    await this.atPoint('answered');
    const output = new Uint8Array(layOut(answer.arrays).bytes);
    if (answer.outputMemory && answer.via === 'shared') {
      readSync(this.#descriptorOf(answer.outputMemory), output, 0, output.length, 0);
    } else {
      const streams = this.#lines.slice(1, 1 + (answer.streams ?? 0));
      const readers = answer.via === 'streams' ? streams.map((line) => line.reader) : [reader];
      const read = (half: number) =>
        Promise.all(readers.map((each, index) => each.readInto(halves(shareOf(output, index, readers.length))[half])));
      await read(0);
      await this.atPoint('half the output');
      await read(1);
    }
    return { output, via: answer.via ?? 'inline' };
  }

  async #direct(via: Exclude<Way, 'relay'>, message: CallMessage, values: Uint8Array[], streams: number) {
    const { extents, bytes } = layOut(message.arrays);
    const { inputMemory } = await this.#open(bytes, via === 'streams' ? streams : 0);
    const [own, ...others] = this.#lines.map(({ socket }) => socket);
    if (via === 'shared') {
      const descriptor = this.#descriptorOf(inputMemory);
      for (const [index, array] of values.entries())
        writeSync(descriptor, array, 0, array.length, extents[index].offset);
    }
    const carriers = { inline: [own], streams: others.slice(0, streams), shared: [] }[via];
    await this.#send(own, { ...message, via, accept: via, ...(via === 'streams' && { streams }) }, values, carriers);
    await this.atPoint('input sent');
    return this.#receive(this.#lines[0].reader);
  }

  async #relay(message: CallMessage, values: Uint8Array[]) {
    const length = values.reduce((sum, array) => sum + array.length, encodeFrame(message).length);
    const headers = { ...this.http.headers, 'content-type': callType, 'content-length': length };
    const outgoing = request(`${this.http.url}/v1/calls`, { method: 'POST', headers, agent: this.#agent });
    this.#relayed = outgoing.on('error', () => {});
    const responded = once(outgoing, 'response').catch((cause) => new ConnectionLostError('No response', { cause }));
    await this.#send(outgoing, message, values, [outgoing]);
    outgoing.end();
    await this.atPoint('input sent');
    const outcome = await responded;
    if (outcome instanceof Error) throw outcome;
    const response: IncomingMessage = outcome[0];
    if (response.statusCode !== 200) throw new CallError((await json(response)) as Problem);
    return { ...(await this.#receive(new FrameReader(response))), via: 'relay' };
  }
}
