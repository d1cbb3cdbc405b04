/** Chooses a call's way: straight to a worker, else through the API's relay, else none, which leaves it to a job. */
import { ConnectionLostError } from '../calls/frames.js';
import { CallError } from '../calls/session.js';
import { quote } from '../spec/errors.js';
import { Call } from './call.js';
import { ApiError, UnreachableError } from './errors.js';
import { relay } from './relay.js';
import { SessionPool, unlessAborted } from './session-pool.js';
import { Setback } from './setback.js';
import { Tickets } from './tickets.js';
import { passingCodes, type Transport } from './transport.js';
import type { JobRequest, Outcome, RunOptions } from './types.js';

const callLimits = ['auto', 'streams', 'relay', 'off'] as const;
/** `streams` rules out shared memory, `relay` any connection to a worker, and `off` all calls. */
export type CallLimit = (typeof callLimits)[number];

const mostSends = 3;
const resendCodes = ['worker_lost', 'ticket_expired'];
const noSuchRouteCodes = ['not_found', 'method_not_allowed'];
/** A job can wait for a worker, and for a service that is busy or restarting. */
const jobCodes = ['call_refused', 'no_worker', ...passingCodes];

export function callLimit(url: string, option: string | undefined): CallLimit {
  const given = option ?? (process.env.NFFT_CALLS || 'auto');
  const limit = callLimits.find((each) => each === given);
  if (!limit) {
    const name = option === undefined ? 'NFFT_CALLS' : 'calls';
    throw new TypeError(`${name}: expected one of ${callLimits.join(', ')}, got ${quote(given)}`);
  }
  // A session is not encrypted.
  return url.startsWith('https:') && limit !== 'off' ? 'relay' : limit;
}

export class Caller {
  readonly #transport: Transport;
  readonly #limit: CallLimit;
  readonly #tickets: Tickets;
  /** By the worker's id. */
  readonly #pools = new Map<string, SessionPool>();
  readonly #noTickets = new Setback();
  readonly #noCalls = new Setback();

  constructor(transport: Transport, limit: CallLimit) {
    this.#transport = transport;
    this.#limit = limit;
    this.#tickets = new Tickets(transport);
  }

  /** Undefined where the request has to run as a job. */
  async run(request: JobRequest, options: RunOptions): Promise<Outcome | undefined> {
    const call = this.#limit === 'off' || this.#noCalls.holds ? undefined : Call.of(request, options);
    for (let sends = 0; call && sends < mostSends; sends++) {
      try {
        options.signal?.throwIfAborted();
        return (await this.#direct(call)) ?? (await relay(this.#transport, call));
      } catch (failure) {
        options.signal?.throwIfAborted();
        const error = failure instanceof CallError ? new ApiError(failure.problem) : failure;
        const code = error instanceof ApiError ? error.code : '';
        const sendAgain = error instanceof ConnectionLostError || resendCodes.includes(code);
        if (this.#lacksRoute(error)) this.#noCalls.note();
        else if (!sendAgain && !jobCodes.includes(code)) throw error;
        // The worker may be gone or draining, and the next ticket name another.
        this.#tickets.forget(call);
        if (!sendAgain) break;
      }
    }
    return undefined;
  }

  close(): void {
    for (const pool of this.#pools.values()) pool.close();
  }

  /** Undefined where the worker cannot be reached. */
  async #direct(call: Call): Promise<Outcome | undefined> {
    if (this.#limit === 'relay' || this.#noTickets.holds) return undefined;
    let ticket = this.#tickets.peek(call);
    try {
      ticket ??= await unlessAborted(this.#tickets.ask(call), call.options.signal);
    } catch (error) {
      if (this.#lacksRoute(error)) this.#noTickets.note();
      // A wish that is no good comes from a spec that is no good, whose own error the relay gives.
      else if (!(error instanceof ApiError && error.problem.status === 400)) throw error;
      return undefined;
    }
    const pool = this.#poolOf(ticket.worker);
    if (pool.unreachable.holds && pool.isEmpty) return undefined;
    try {
      const outcome = await pool.run(call, () => {
        const renewed = this.#tickets.peek(call);
        return renewed?.worker === ticket.worker ? renewed : ticket;
      });
      if (!outcome) this.#tickets.forget(call);
      return outcome;
    } catch (error) {
      // The worker's other sessions would each cost another try.
      if (error instanceof ConnectionLostError && !call.options.signal?.aborted) pool.closeIdle();
      throw error;
    }
  }

  #poolOf(worker: string): SessionPool {
    const known = this.#pools.get(worker);
    if (known) return known;
    for (const [other, pool] of this.#pools)
      if (pool.isEmpty && pool.unreachable.isForgotten) this.#pools.delete(other);
    const pool = new SessionPool(this.#limit === 'auto');
    this.#pools.set(worker, pool);
    return pool;
  }

  /** The server is from before calls, or a proxy in front of it keeps them out. */
  #lacksRoute(error: unknown): boolean {
    if (error instanceof ApiError) return noSuchRouteCodes.includes(error.code);
    return error instanceof UnreachableError && this.#transport.hasAnswered;
  }
}
