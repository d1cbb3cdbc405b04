/** A client's tickets: one for each back end and stored nodes, since those choose the worker. */
import { text } from 'node:stream/consumers';
import { ConnectionLostError } from '../calls/frames.js';
import type { Ticket } from '../spec/resources.js';
import type { Call } from './call.js';
import { jsonBody, type Transport } from './transport.js';

/** The shares of a ticket's time after which it is renewed in the background, and after which it is not used. */
const renewAt = 0.5;
const dropAt = 0.9;
/** An API that takes longer is not waited for. */
const patienceMs = 10_000;

interface Held {
  ticket: Ticket;
  askedMs: number;
}

const usedUp = ({ ticket, askedMs }: Held): number => (performance.now() - askedMs) / (1000 * ticket.seconds);
const wishOf = ({ spec }: Call): object => ({ backend: spec.backend, nodes: spec.inputs.nodes?.id });
const keyOf = ({ spec }: Call): string => `${spec.backend} ${spec.inputs.nodes?.id}`;

export class Tickets {
  readonly #transport: Transport;
  readonly #held = new Map<string, Held>();
  readonly #asking = new Map<string, Promise<Ticket>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** One that is at hand, and still good. */
  peek(call: Call): Ticket | undefined {
    const held = this.#held.get(keyOf(call));
    if (!held) return undefined;
    const share = usedUp(held);
    if (share > dropAt) return undefined;
    if (share > renewAt) this.ask(call).catch(() => {});
    return held.ticket;
  }

  /** Calls that ask at the same time share one request. */
  ask(call: Call): Promise<Ticket> {
    const key = keyOf(call);
    const asking = this.#asking.get(key) ?? this.#fetch(key, wishOf(call)).finally(() => this.#asking.delete(key));
    this.#asking.set(key, asking);
    return asking;
  }

  forget(call: Call): void {
    this.#held.delete(keyOf(call));
  }

  async #fetch(key: string, wish: object): Promise<Ticket> {
    const askedMs = performance.now();
    const signal = AbortSignal.timeout(patienceMs);
    const response = await this.#transport.post('/v1/calls/tickets', jsonBody(wish), 'application/json', { signal });
    const ticket: Ticket = JSON.parse(
      await text(response).catch((cause) => Promise.reject(new ConnectionLostError('The ticket broke off', { cause }))),
    );
    for (const [other, held] of this.#held) if (usedUp(held) > dropAt) this.#held.delete(other);
    this.#held.set(key, { ticket, askedMs });
    return ticket;
  }
}
