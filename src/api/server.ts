import { setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import type { ConnectedConfig } from '../config/load.js';
import { Intake } from '../intake/intake.js';
import { JobEvents } from '../queue/events.js';
import { Ledger } from '../queue/ledger.js';
import { storeRecords } from '../queue/store-records.js';
import { codeOf } from '../spec/errors.js';
import { openStore } from '../store/open.js';
import { buildApp } from './app.js';
import { MemoryBudget } from './memory-keeper.js';
import { Metrics } from './metrics.js';
import type { Services } from './services.js';
import { startSweeping } from './sweeper.js';
import { Directory } from './workers/directory.js';
import { SessionPool } from './workers/pool.js';

export interface Api {
  /** Returns the URL that it listens on. */
  listen(): Promise<string>;
  /** Takes no more connections. Waits end, with the job as it stands, once `work` has; uploads get the drain time. */
  stop(work?: Promise<unknown>): Promise<void>;
}

export async function createApi(config: ConnectedConfig, log: Logger): Promise<Api> {
  const ledger = await Ledger.connect(config, log);
  const store = await openStore(config, storeRecords(ledger));
  const events = await JobEvents.connect(config, ledger, log);
  const metrics = new Metrics();
  events.onEnded((job) => metrics.countJob(job));
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const directory = new Directory(config, ledger);
  const services: Services = {
    ledger,
    store,
    events,
    metrics,
    intake: new Intake(config, ledger, store),
    directory,
    sessions: new SessionPool(config, directory, log),
    callMemory: new MemoryBudget(config.relayMemoryBytes),
    closing: closing.signal,
  };
  const app = await buildApp(config, services, log.child({}));

  const listen = async (): Promise<string> => {
    const { host, port } = config;
    await app.listen({ host, port, listenTextResolver: (address) => `Bound to ${address}` }).catch((error) => {
      throw codeOf(error) === 'EADDRINUSE'
        ? new Error(`Port ${port} is in use on ${host}. Choose another with NFFT_PORT or --port.`)
        : error;
    });
    startSweeping(services, config, log);
    return `http://${host.includes(':') ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
  };

  const stop = async (work?: Promise<unknown>): Promise<void> => {
    const closed = app.close();
    // Node closes only the connections that are idle at the moment of the call.
    const idleTimer = setInterval(() => app.server.closeIdleConnections(), 50);
    await work;
    closing.abort();
    const drainTimer = setTimeout(() => app.server.closeAllConnections(), config.drainSeconds * 1000);
    await closed;
    clearInterval(idleTimer);
    clearTimeout(drainTimer);
    services.sessions.close();
    events.close();
    await store.close();
    ledger.close();
  };
  return { listen, stop };
}
