/** Calls over one session with a worker: through shared memory where that opens, and otherwise inline. */
import { addAbortListener } from 'node:events';
import { LRUCache } from 'lru-cache';
import { ConnectionLostError } from '../calls/frames.js';
import { type Answer, layOut, type SharedMemory } from '../calls/messages.js';
import { CallError, type Session } from '../calls/session.js';
import { dataBytes } from '../spec/dtype.js';
import type { Call, Receive } from './call.js';
import { freshMemory } from './fresh-memory.js';
import { checkWhole } from './native-memory.js';
import { SharedFile } from './shared-file.js';
import type { Outcome } from './types.js';

/** Less than a worker's own default, so that a call seldom meets a session that is being closed. */
const idleMs = 20_000;

export class DirectSession {
  readonly #session: Session;
  readonly #shared: boolean;
  readonly #files: { input?: SharedFile; output?: SharedFile } = {};
  readonly #idleTimer = setTimeout(() => this.#running || this.close(), idleMs).unref();
  /** The size of the first output of recent calls, by their signature. */
  readonly #outputBytes = new LRUCache<string, number>({ max: 16 });
  #running = false;

  constructor(session: Session, mayShare: boolean) {
    this.#session = session;
    if (mayShare) this.#files.input = SharedFile.open(session.inputMemory, 'r+');
    this.#shared = this.#files.input !== undefined;
    session.socket.once('close', () => this.close());
  }

  get closed(): boolean {
    return this.#session.closed;
  }

  /** Afterwards the session is closed, or else ready for the next call. */
  async run(call: Call, ticket: string): Promise<Outcome> {
    const { signal, out } = call.options;
    const listener = signal && addAbortListener(signal, () => this.close());
    this.#running = true;
    this.#session.socket.ref();
    try {
      await this.#send(call, ticket);
      // What needs no answer is done while the worker computes, and so is any garbage collection that it sets off.
      call.draftJob();
      const { signature } = call;
      const expectedBytes = this.#shared && !out && this.#outputBytes.get(signature);
      const [answer, spare] = await Promise.all([
        this.#session.answer(call.onRunning),
        expectedBytes ? freshMemory(expectedBytes, () => this.#running && !this.closed) : undefined,
      ]);
      const bytes = dataBytes(answer.arrays[0]);
      if (bytes !== expectedBytes) this.#outputBytes.set(signature, bytes);
      return await call.finish(answer, this.#shared ? 'shared' : 'inline', this.#receiver(answer), spare);
    } catch (error) {
      if (!(error instanceof CallError)) this.close();
      throw error;
    } finally {
      listener?.[Symbol.dispose]();
      this.#running = false;
      this.#session.socket.unref();
      if (this.closed) this.close();
      else this.#idleTimer.refresh();
    }
  }

  close(): void {
    this.#session.close();
    clearTimeout(this.#idleTimer);
    if (this.#running) return;
    this.#closeFile('input');
    this.#closeFile('output');
  }

  async #send(call: Call, ticket: string): Promise<void> {
    const { spec, arrays, values } = call;
    const { extents, bytes } = layOut(arrays);
    await this.#session.reserve(bytes);
    if (this.#shared) {
      const file = this.#fileOf('input', this.#session.inputMemory);
      for (const [index, extent] of extents.entries()) {
        checkWhole(values[index], extent.bytes);
        await file.write(values[index], extent.offset);
      }
      await this.#session.send({ spec, arrays, ticket, via: 'shared', accept: 'shared' });
    } else {
      await this.#session.send({ spec, arrays, ticket }, values);
    }
    call.moved('upload', arrays);
    call.onRunning({ done: 0, total: 0 });
  }

  #receiver({ via, arrays, outputMemory }: Answer): Receive {
    if (via !== 'shared' || !outputMemory) return (target) => this.#session.receive(target);
    const file = this.#fileOf('output', outputMemory);
    const { extents } = layOut(arrays);
    return (target, index) => file.read(target, extents[index].offset);
  }

  #fileOf(role: 'input' | 'output', memory: SharedMemory): SharedFile {
    if (this.#files[role]?.name !== memory.name) this.#closeFile(role);
    this.#files[role] ??= SharedFile.open(memory, role === 'input' ? 'r+' : 'r');
    const file = this.#files[role];
    if (!file) throw new ConnectionLostError("The session's memory does not open");
    return file;
  }

  #closeFile(role: 'input' | 'output'): void {
    this.#files[role]?.close();
    this.#files[role] = undefined;
  }
}
