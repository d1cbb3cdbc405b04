/** Which worker takes a call. */
import { createHash, randomInt } from 'node:crypto';
import { signTicket } from '../../calls/tickets.js';
import type { Config } from '../../config/settings.js';
import { checkRunnable } from '../../intake/admission.js';
import { type CallPort, type Fleet, readFleet } from '../../queue/fleet.js';
import type { Ledger } from '../../queue/ledger.js';
import { couldServe, laneOf, poolsServing, type Wish } from '../../queue/routing.js';
import { ServiceError } from '../../spec/errors.js';
import type { Ticket } from '../../spec/resources.js';
import { sharedRuns } from '../../store/shared-runs.js';

export interface Preference {
  backend?: Wish | undefined;
  /** The id of the stored nodes. */
  nodes?: string | undefined;
}

export interface Callee extends CallPort {
  id: string;
}

/** From this age the fleet is read again, while calls go on with the old reading. */
const renewAfterMs = 250;
/** From this age calls wait for the new one. */
const staleAfterMs = 1000;

/** The workers that take calls, among those that a job with this wish would go to. */
function calleesIn(fleet: Fleet, wish: Wish | undefined): Callee[] {
  const pools = poolsServing(laneOf(wish), fleet.livePools);
  return fleet.workers.flatMap(({ id, backend }) => {
    const port = fleet.callPorts.get(id);
    return port && pools.some((pool) => couldServe(pool, laneOf(backend))) ? [{ id, ...port }] : [];
  });
}

/** Rendezvous hashing: every API process finds the same order, and a worker that leaves moves only its own nodes. */
function rankFor(nodes: string, callees: Callee[]): Callee[] {
  const score = ({ id }: Callee): number => createHash('sha256').update(`${id}/${nodes}`).digest().readUIntBE(0, 6);
  return callees.toSorted((a, b) => score(a) - score(b));
}

export class Directory {
  readonly #config: Config;
  readonly #read: () => Promise<Fleet>;
  #known: { fleet: Fleet; readAt: number } | undefined;
  #renewedAt = 0;
  #rotation = randomInt(2 ** 20);

  constructor(config: Config, ledger: Ledger) {
    this.#config = config;
    this.#read = sharedRuns(async () => {
      const fleet = await readFleet(ledger);
      this.#known = { fleet, readAt: performance.now() };
      return fleet;
    });
  }

  /** The fleet as it was at most a second ago; or as it is now, if it then had no worker for this back end. */
  async fleetFor(backend: Wish | undefined): Promise<Fleet> {
    const [known, now] = [this.#known, performance.now()];
    if (!known || now - known.readAt > staleAfterMs || calleesIn(known.fleet, backend).length === 0)
      return this.#read();
    if (now - Math.max(known.readAt, this.#renewedAt) > renewAfterMs) {
      this.#renewedAt = now;
      // If Redis is away, the first call that has to wait for it hears of that.
      this.#read().catch(() => {});
    }
    return known.fleet;
  }

  /** Makes the next call read the fleet anew. */
  forget(): void {
    this.#known = undefined;
  }

  /** The workers that could take a call, best first. There is at least one. */
  async rank({ backend, nodes }: Preference): Promise<Callee[]> {
    const fleet = await this.fleetFor(backend);
    const callees = calleesIn(fleet, backend);
    if (callees.length === 0) {
      checkRunnable({ backend }, {}, fleet);
      const cause = 'No worker that would run this is up and taking calls (NFFT_CALL_HOST, NFFT_CALL_MEMORY_BYTES)';
      throw new ServiceError('call_refused', `${cause}; submit it as a job`);
    }
    if (nodes !== undefined) return rankFor(nodes, callees);
    const first = this.#rotation++ % callees.length;
    return [...callees.slice(first), ...callees.slice(0, first)];
  }

  ticketFor({ id, hosts, port, signingKey, clockMs }: Callee, owner: string, seconds: number): Ticket {
    const permit = { owner, keepMs: this.#config.retentionSeconds * 1000, untilMs: clockMs + seconds * 1000 };
    return { worker: id, hosts, port, ticket: signTicket(signingKey, permit), seconds };
  }

  /** Reads the fleet anew, since a client often asks because its worker has just gone. */
  async issueTicket(owner: string, preference: Preference): Promise<Ticket> {
    await this.#read();
    const [callee] = await this.rank(preference);
    return this.ticketFor(callee, owner, this.#config.ticketSeconds);
  }
}
