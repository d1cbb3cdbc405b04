/** A client's sessions with one worker. */
import { addAbortListener } from 'node:events';
import { CallError, Session } from '../calls/session.js';
import type { Ticket } from '../spec/resources.js';
import type { Call } from './call.js';
import { DirectSession } from './direct-session.js';
import { Setback } from './setback.js';
import type { Outcome } from './types.js';

/** Enough to keep a device busy while other calls' values travel. Each holds some of the worker's pinned memory. */
export const sessionsPerWorker = 4;

/** Settles as `work` does, unless `signal` aborts first. */
export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

export class SessionPool {
  readonly unreachable = new Setback();
  readonly #mayShare: boolean;
  readonly #idle: DirectSession[] = [];
  /** Calls that wait for a place, in their order. */
  readonly #waiting = new Set<() => void>();
  #freePlaces = sessionsPerWorker;
  #closings = 0;

  constructor(mayShare: boolean) {
    this.#mayShare = mayShare;
  }

  get isEmpty(): boolean {
    return this.#freePlaces === sessionsPerWorker && this.#idle.every(({ closed }) => closed);
  }

  /** Undefined if no session can be opened. `ticketNow` is asked once the call has a place, which may take long. */
  async run(call: Call, ticketNow: () => Ticket): Promise<Outcome | undefined> {
    const { signal } = call.options;
    const closings = this.#closings;
    if (this.#freePlaces > 0) this.#freePlaces--;
    else await this.#place(signal);
    let session: DirectSession | undefined;
    try {
      const ticket = ticketNow();
      session = this.#takeIdle() ?? (await this.#open(ticket, signal));
      return await session?.run(call, ticket.ticket);
    } finally {
      if (session) this.#idle.push(session);
      if (closings !== this.#closings && this.#waiting.size === 0) this.closeIdle();
      this.#passPlaceOn();
    }
  }

  /** Closes the idle sessions now, and the others once their calls have ended. */
  close(): void {
    this.#closings++;
    this.closeIdle();
  }

  closeIdle(): void {
    for (const session of this.#idle.splice(0)) session.close();
  }

  /** The one used last, so that those which a burst of calls left behind run out. */
  #takeIdle(): DirectSession | undefined {
    while (this.#idle.at(-1)?.closed) this.#idle.pop();
    return this.#idle.pop();
  }

  async #open(ticket: Ticket, signal: AbortSignal | undefined): Promise<DirectSession | undefined> {
    if (this.unreachable.holds) return undefined;
    const opening = Session.open(ticket).then(
      (session) => {
        this.unreachable.clear();
        return session;
      },
      (error) => {
        if (error instanceof CallError) throw error;
        this.unreachable.note();
        return undefined;
      },
    );
    const session = await unlessAborted(opening, signal).catch((error) => {
      opening.then((late) => late?.close()).catch(() => {});
      throw error;
    });
    return session && new DirectSession(session, this.#mayShare);
  }

  #place(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const take = (): void => {
        listener?.[Symbol.dispose]();
        resolve();
      };
      const listener = signal && addAbortListener(signal, () => this.#waiting.delete(take) && reject(signal.reason));
      this.#waiting.add(take);
    });
  }

  #passPlaceOn(): void {
    const [next] = this.#waiting;
    if (this.#waiting.delete(next)) next();
    else this.#freePlaces++;
  }
}
