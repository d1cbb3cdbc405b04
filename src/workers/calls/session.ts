/** One caller's connection, with its streams and its memory. docs/call-protocol.md has the conversation. */
import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { Type } from 'typebox';
import { checkCallMessage } from '../../calls/check.js';
import { ConnectionLostError, encodeFrame, type FrameReader, writeFrame } from '../../calls/frames.js';
import {
  type Answer,
  type CallMessage,
  layOut,
  type NamedArray,
  shareOf,
  smallBytes,
  type Welcome,
} from '../../calls/messages.js';
import type { Permit } from '../../calls/tickets.js';
import { specChecker } from '../../spec/check.js';
import { fieldError, ServiceError } from '../../spec/errors.js';
import type { Stream } from '../addon-types.js';
import { classify } from '../failures.js';
import { Call, type CallContext, type Completed } from './call.js';
import type { Area, CallMemory, Holder } from './memory.js';
import { OutputAreas } from './output-areas.js';

/** Less than this on a stream does not pay for waking its two threads. */
const leastStreamBytes = 512 * 2 ** 10;
const checkReserve = specChecker(Type.Object({ reserve: Type.Integer({ minimum: 0 }) }));

export interface SessionContext extends CallContext {
  memory: CallMemory;
  /** Throws unless this worker's key signed the ticket. */
  readTicket(ticket: string): Permit;
}

export function expiredTicketError(): ServiceError {
  return fieldError('ticket_expired', 'ticket', 'it has run out; ask for a new one');
}

/** The memory of each array's values in an area. */
function place(area: Area, arrays: NamedArray[]): Uint8Array[] {
  return layOut(arrays).extents.map(({ offset, bytes }) => area.bytes.subarray(offset, offset + bytes));
}

export class Session implements Holder {
  /** What a stream must show to join. */
  readonly secret = randomBytes(24).toString('base64url');
  waitingSince: number | undefined = performance.now();
  readonly #context: SessionContext;
  readonly #socket: Socket;
  readonly #reader: FrameReader;
  readonly #outputs: OutputAreas;
  readonly #streams: Stream[] = [];
  #inputs: Area;
  #permit: Permit;
  #call: Call | undefined;
  /** Between calls; or on the streams, which have their own limit on silence; or anything else. */
  #state: 'idle' | 'streaming' | 'busy' = 'idle';
  #draining = false;

  constructor(context: SessionContext, socket: Socket, reader: FrameReader, permit: Permit) {
    this.#context = context;
    this.#socket = socket;
    this.#reader = reader;
    this.#permit = permit;
    this.#inputs = context.memory.allocate(this, smallBytes);
    this.#outputs = new OutputAreas(context.memory, this);
  }

  /** Answers calls until it is drained. Throws what ends it otherwise. */
  async serve(): Promise<void> {
    const close = (): void => this.close();
    this.#socket.on('end', close).on('close', close);
    this.#socket.on('timeout', () => (this.#state === 'streaming' || this.#call ? undefined : this.close()));
    try {
      await this.#send({ session: this.secret, inputMemory: this.#inputs.shared } satisfies Welcome);
      while (!this.#draining) {
        this.#state = 'idle';
        const frame = await this.#reader.read();
        this.#state = 'busy';
        this.waitingSince = performance.now();
        if ('reserve' in frame) await this.#reserve(checkReserve(frame).reserve);
        else await this.#answer(checkCallMessage(frame));
      }
    } finally {
      this.#free();
    }
  }

  get streamCount(): number {
    return this.#streams.length;
  }

  join(index: number, open: () => Stream): void {
    if (index !== this.#streams.length)
      throw fieldError('bad_request', 'stream', `expected ${this.#streams.length}, got ${index}`);
    this.#streams.push(open());
  }

  /** Ends the session as soon as no call is under way. */
  drain(): void {
    this.#draining = true;
    if (this.#state === 'idle') this.close();
  }

  close(): void {
    this.#socket.destroy();
    // The engine may still be in the memory, so `serve` frees that when the call has ended.
    if (this.#call) this.#call.cancel(new ServiceError('canceled', 'The caller hung up'));
    else this.#free();
  }

  #free(): void {
    for (const stream of this.#streams.splice(0)) stream.close();
    this.#inputs.free();
    this.#outputs.free();
  }

  #checkOpen(): void {
    if (this.#socket.destroyed) throw new ConnectionLostError('The session has ended');
  }

  #send(message: object, values?: Uint8Array[]): Promise<void> {
    return writeFrame(this.#socket, message, values);
  }

  #reserve(bytes: number): Promise<void> {
    this.#checkOpen();
    try {
      if (bytes > this.#inputs.size) this.#inputs = this.#context.memory.allocate(this, bytes, this.#inputs);
      return this.#send({ inputMemory: this.#inputs.shared });
    } catch (error) {
      return this.#send({ error: classify(error).outcome.error });
    }
  }

  async #answer(message: CallMessage): Promise<void> {
    if (message.ticket !== undefined) this.#renew(message.ticket);
    const permit = this.#permit;
    // Judged before the values, which may take longer than a ticket lasts.
    const expired = performance.now() > permit.untilMs;
    const values = await this.#receive(message);
    this.#checkOpen();
    if (expired) return this.#send({ error: expiredTicketError().toProblem() });

    this.waitingSince = undefined;
    let outputs: Area | undefined;
    this.#call = new Call(this.#context, {
      spec: message.spec,
      permit,
      arrays: message.arrays,
      values,
      counter: this.#counterOf(message),
      placeOutputs: (arrays) => {
        outputs = this.#outputs.take(layOut(arrays).bytes, message.holding);
        return place(outputs, arrays);
      },
      onProgress: (progress) => this.#socket.writableNeedDrain || this.#socket.write(encodeFrame({ progress })),
    });
    const outcome = await this.#call.run();
    this.#call = undefined;
    this.waitingSince = performance.now();
    this.#checkOpen();
    if ('error' in outcome) return this.#send(outcome);
    await this.#deliver(outcome, outputs as Area, message);
    this.waitingSince = performance.now();
    for (const area of [this.#inputs, outputs]) area?.pin();
  }

  #renew(ticket: string): void {
    const permit = this.#context.readTicket(ticket);
    if (permit.owner !== this.#permit.owner)
      throw fieldError('unauthorized', 'ticket', 'expected one of the key that opened the session');
    this.#permit = permit;
  }

  async #receive({ arrays, via = 'inline', streams = 1 }: CallMessage): Promise<Uint8Array[]> {
    this.#checkOpen();
    const { bytes } = layOut(arrays);
    if (bytes > this.#inputs.size)
      throw fieldError(
        'bad_request',
        'arrays',
        `expected at most the ${this.#inputs.size} bytes reserved, got ${bytes}`,
      );
    const values = place(this.#inputs, arrays);
    if (via === 'inline') for (const target of values) await this.#reader.readInto(target);
    if (via === 'streams') await this.#stream('receive', values, streams);
    return values;
  }

  #counterOf({ counterAt, via }: CallMessage): Uint8Array | undefined {
    if (counterAt === undefined) return undefined;
    if (via === 'shared' && counterAt + 8 <= this.#inputs.size)
      return this.#inputs.bytes.subarray(counterAt, counterAt + 8);
    throw fieldError('bad_request', 'counterAt', `expected a place in shared input memory, got ${counterAt}`);
  }

  async #deliver(outcome: Completed, area: Area, { accept = 'inline' }: CallMessage): Promise<void> {
    const { values, ...answer } = outcome;
    const { bytes } = layOut(answer.arrays);
    const streams = Math.min(this.#streams.length, Math.ceil(bytes / leastStreamBytes));
    if (bytes <= smallBytes || accept === 'inline' || (accept === 'streams' && streams === 0))
      return this.#send(answer, values);
    if (accept === 'shared') {
      const memories = { outputMemory: area.shared, outputNames: this.#outputs.names };
      return this.#send({ ...answer, via: 'shared', ...memories } satisfies Answer);
    }
    await Promise.all([
      this.#send({ ...answer, via: 'streams', streams } satisfies Answer),
      this.#stream('send', values, streams),
    ]);
  }

  async #stream(direction: 'receive' | 'send', values: Uint8Array[], count: number): Promise<void> {
    if (count > this.#streams.length)
      throw fieldError(
        'bad_request',
        'streams',
        `expected at most the ${this.#streams.length} that joined, got ${count}`,
      );
    this.#state = 'streaming';
    const moves = this.#streams
      .slice(0, count)
      .map((stream, index) => stream[direction](values.map((array) => shareOf(array, index, count))));
    await Promise.all(moves).catch((cause) => {
      throw new ConnectionLostError('A stream broke', { cause });
    });
    this.#state = 'busy';
    // The limit on silence may have passed meanwhile, and starts again only with traffic on this connection.
    this.#socket.setTimeout(this.#socket.timeout ?? 0);
  }
}
