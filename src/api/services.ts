import type { Config } from '../config/settings.js';
import type { Intake } from '../intake/intake.js';
import type { JobEvents } from '../queue/events.js';
import type { Ledger } from '../queue/ledger.js';
import type { Store } from '../store/store.js';
import type { MemoryBudget } from './memory-keeper.js';
import type { Metrics } from './metrics.js';
import type { Directory } from './workers/directory.js';
import type { SessionPool } from './workers/pool.js';

/** What the routes work with. */
export interface Services {
  ledger: Ledger;
  store: Store;
  intake: Intake;
  events: JobEvents;
  metrics: Metrics;
  directory: Directory;
  sessions: SessionPool;
  callMemory: MemoryBudget;
  /** Aborts when the API shuts down, which ends every wait and event stream. */
  closing: AbortSignal;
}

declare module 'fastify' {
  interface FastifyInstance {
    config: Config;
    services: Services;
  }
  interface FastifyRequest {
    /** The name of the caller's key. */
    owner: string;
  }
  interface FastifyContextConfig {
    /** Needs no key. */
    open?: boolean;
  }
}
