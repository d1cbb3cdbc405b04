/** The caller's end of a session with a worker, for the API's relay and the client alike. */
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../spec/errors.js';
import type { Progress, Ticket } from '../spec/resources.js';
import { ConnectionLostError, type FrameReader, writeFrame } from './frames.js';
import {
  type Answer,
  type CallMessage,
  type Greeting,
  protocolVersion,
  type SharedMemory,
  type Welcome,
} from './messages.js';
import { SocketReader } from './socket-reader.js';

/** A worker says something every second while a call runs. */
export const workerSilenceMs = 10_000;
const greetingMs = 1000;
/** Each host gets this head start on the next, so that those which never answer cost one timeout together. */
const headStartMs = 50;

/** The worker answered with an error frame. */
export class CallError extends Error {
  override readonly name = 'CallError';
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** The next frame that is not one of progress. An error frame is thrown as a `CallError`. */
export async function readReply<Reply>(reader: FrameReader, onProgress?: (progress: Progress) => void): Promise<Reply> {
  for (;;) {
    const frame = await reader.read();
    if ('error' in frame) throw new CallError(frame.error as Problem);
    if (!('progress' in frame)) return frame as Reply;
    onProgress?.(frame.progress as Progress);
  }
}

/** A socket that ends if it is silent while it is waited for. */
class Connection {
  readonly socket: Socket;
  readonly reader: SocketReader;
  #waits = 0;

  constructor(host: string, port: number) {
    this.reader = new SocketReader(host, port);
    this.socket = this.reader.socket;
    this.socket.on('timeout', () => {
      // If it was this process that stood still, then what came meanwhile is read first.
      const { bytesRead, connecting } = this.socket;
      setImmediate(() => {
        if (this.#waits > 0 && this.socket.bytesRead === bytesRead && this.socket.connecting === connecting)
          this.socket.destroy(new Error('The worker fell silent'));
      });
    });
  }

  async watch<Value>(work: Promise<Value>, silenceMs: number): Promise<Value> {
    this.socket.setTimeout(silenceMs);
    this.#waits++;
    try {
      return await work;
    } finally {
      this.#waits--;
    }
  }
}

/** A connection to the first host on which the ticket's worker greets. */
async function reach({ worker, hosts, port }: Ticket): Promise<Connection> {
  const tried: Connection[] = [];
  let chosen: Connection | undefined;
  const greeted = async (host: string, place: number): Promise<Connection> => {
    if (place > 0) await sleep(place * headStartMs);
    if (chosen) return chosen;
    const connection = new Connection(host, port);
    tried.push(connection);
    const greeting: Partial<Greeting> = await connection.watch(connection.reader.read(1024), greetingMs);
    if (greeting.protocol !== protocolVersion || greeting.worker !== worker)
      throw new Error('Another program answered');
    return connection;
  };
  try {
    chosen = await Promise.any(hosts.map(greeted));
    return chosen;
  } catch (cause) {
    throw new ConnectionLostError(`The worker does not answer on port ${port} of ${hosts.join(' or ')}`, { cause });
  } finally {
    for (const connection of tried) if (connection !== chosen) connection.socket.destroy();
  }
}

/**
 * Runs one call at a time: `reserve`, `send`, `answer`, and then the answer's values. Each step throws a
 * `ConnectionLostError` if the worker is gone or silent, and a `CallError` for an error of the worker's, which leaves
 * the session open.
 */
export class Session {
  readonly #connection: Connection;
  readonly #silenceMs: number;
  #inputMemory!: SharedMemory;

  private constructor(connection: Connection, silenceMs: number) {
    this.#connection = connection;
    this.#silenceMs = silenceMs;
  }

  static async open(ticket: Ticket, silenceMs = workerSilenceMs): Promise<Session> {
    const session = new Session(await reach(ticket), silenceMs);
    try {
      await session.#askForMemory({ ticket: ticket.ticket });
      return session;
    } catch (error) {
      session.close();
      throw error;
    }
  }

  /** For values that are passed on in pieces, and for `ref`, `unref` and the `close` event. */
  get socket(): Socket {
    return this.#connection.socket;
  }

  get reader(): FrameReader {
    return this.#connection.reader;
  }

  get inputMemory(): SharedMemory {
    return this.#inputMemory;
  }

  get closed(): boolean {
    return this.socket.destroyed || !this.socket.writable;
  }

  /** Makes room for inputs of this size, as `layOut` counts it, unless there is enough. */
  async reserve(bytes: number): Promise<void> {
    if (bytes > this.#inputMemory.bytes) await this.#askForMemory({ reserve: bytes });
  }

  send(call: CallMessage, values?: readonly Uint8Array[]): Promise<void> {
    return this.watch(writeFrame(this.socket, call, values));
  }

  answer(onProgress?: (progress: Progress) => void): Promise<Answer> {
    return this.watch(readReply<Answer>(this.reader, onProgress));
  }

  /** Fills `target` with the next of an answer's inline values. */
  receive(target: Uint8Array): Promise<void> {
    return this.watch(this.reader.readInto(target));
  }

  /** Closes the session if nothing moves on it for too long while `work`, a read or a write of it, is pending. */
  watch<Value>(work: Promise<Value>): Promise<Value> {
    return this.#connection.watch(work, this.#silenceMs);
  }

  /** Also cancels a call that is running. */
  close(): void {
    this.socket.destroy();
  }

  async #askForMemory(request: object): Promise<void> {
    await this.watch(writeFrame(this.socket, request));
    this.#inputMemory = (await this.watch(readReply<Pick<Welcome, 'inputMemory'>>(this.reader))).inputMemory;
  }
}
