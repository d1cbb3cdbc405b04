/** Sessions between calls. Each serves one key on one worker, so no key meets another's memory. */
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { ConnectionLostError } from '../../calls/frames.js';
import { Session } from '../../calls/session.js';
import type { Config } from '../../config/settings.js';
import { codeOf, ServiceError } from '../../spec/errors.js';
import type { Ticket } from '../../spec/resources.js';
import type { Callee, Directory, Preference } from './directory.js';

const mostIdleSessions = 8;
/** A worker that could not be reached is passed over for this long, where there are others. */
const avoidMs = 10_000;
/** Workers speak once a second, which a shorter lease would leave no room for. */
const leastSilenceSeconds = 3;

/** A session that is one call's until it is given back or closed. */
export interface Loan {
  session: Session;
  /** Whether it has waited in the pool, where the worker may have closed it just now. */
  reused: boolean;
  ticket: string;
  giveBack(): void;
  /** Keeps further calls from a worker that may have gone. */
  reportLoss(): void;
}

/** A session ends itself with an error of its own, where a broken connection has one with the system's code. */
export function fellSilent({ socket: { errored } }: Session): boolean {
  return errored !== null && codeOf(errored) === undefined;
}

export class SessionPool {
  readonly #directory: Directory;
  readonly #log: Logger;
  readonly #silenceSeconds: number;
  /** By worker and key. The worker closes those that stay idle. */
  readonly #idle = new Map<string, Session[]>();
  readonly #unreachable = new LRUCache<string, true>({ max: 1000, ttl: avoidMs });
  readonly #ticketSeconds: number;

  constructor({ leaseSeconds, ticketSeconds }: Config, directory: Directory, log: Logger) {
    this.#directory = directory;
    this.#log = log;
    this.#silenceSeconds = Math.max(leaseSeconds, leastSilenceSeconds);
    // A ticket counts from the worker's last heartbeat, and must outlast the wait for a session and its memory.
    this.#ticketSeconds = ticketSeconds + 4 * this.#silenceSeconds;
  }

  /** A session with the best worker that can be reached. */
  async borrow(owner: string, preference: Preference, mayReuse: boolean): Promise<Loan> {
    const ranked = await this.#directory.rank(preference);
    const sound = ranked.filter(({ id }) => !this.#unreachable.has(id));
    let cause = '';
    // With all of them in doubt, trying one keeps the refusal quick.
    for (const callee of sound.length > 0 ? sound : ranked.slice(0, 1)) {
      try {
        return await this.#borrowFrom(callee, owner, mayReuse);
      } catch (error) {
        if (!(error instanceof ConnectionLostError)) throw error;
        cause = error.message;
        this.#avoid(callee, cause);
      }
    }
    const fix = 'One on another machine than the API needs NFFT_CALL_HOST, and perhaps NFFT_CALL_ADDRESSES';
    throw new ServiceError('call_refused', `${cause}. ${fix}; until then, submit this as a job`);
  }

  async #borrowFrom(callee: Callee, owner: string, mayReuse: boolean): Promise<Loan> {
    const place = `${callee.id}/${owner}`;
    const ticket = this.#directory.ticketFor(callee, owner, this.#ticketSeconds);
    const idle = mayReuse ? this.#idle.get(place)?.pop() : undefined;
    const session = idle ?? (await this.#open(ticket, place));
    return {
      session,
      reused: idle !== undefined,
      ticket: ticket.ticket,
      giveBack: () => {
        const others = this.#idle.get(place) ?? [];
        if (session.closed || others.length >= mostIdleSessions) session.close();
        else this.#idle.set(place, [...others, session]);
      },
      reportLoss: () => {
        if (fellSilent(session)) this.#avoid(callee, `The worker was silent for ${this.#silenceSeconds} s`);
        else this.#directory.forget();
      },
    };
  }

  async #open(ticket: Ticket, place: string): Promise<Session> {
    const session = await Session.open(ticket, this.#silenceSeconds * 1000);
    this.#unreachable.delete(ticket.worker);
    session.socket.once('close', () => {
      const others = this.#idle.get(place)?.filter((other) => other !== session) ?? [];
      if (others.length > 0) this.#idle.set(place, others);
      else this.#idle.delete(place);
    });
    return session;
  }

  #avoid({ id }: Callee, cause: string): void {
    this.#directory.forget();
    if (!this.#unreachable.has(id)) this.#log.warn({ worker: id, cause }, 'A worker cannot be reached for calls');
    this.#unreachable.set(id, true);
  }

  close(): void {
    for (const session of [...this.#idle.values()].flat()) session.close();
  }
}
