import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Fleet } from '../queue/fleet.js';
import { wishOf } from '../queue/routing.js';
import type { Job, WorkerInfo } from '../spec/resources.js';

const buckets = [1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000];
const workerLabels = ['worker', 'host', 'backend', 'device'];

/** Figures about jobs, the queue and the workers cover the whole service; those about HTTP cover this process. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType = this.#registry.contentType;
  readonly #requests = new Histogram({
    ...this.#named('http_request_seconds', 'Time to answer a request', ['method', 'route', 'status']),
    buckets,
  });
  readonly #steps = new Histogram({
    ...this.#named('job_step_seconds', 'Time of each step of completed jobs', ['operation', 'backend', 'step']),
    buckets,
  });
  readonly #ended = new Counter(this.#named('jobs_ended_total', 'Jobs that ended', ['operation', 'status', 'code']));
  readonly #queued = new Gauge(
    this.#named('queue_depth', 'Queued jobs, by the back end that they ask for', ['backend']),
  );
  readonly #running = new Gauge(this.#named('jobs_running', 'Running jobs', []));
  readonly #workers = new Gauge(this.#named('workers', 'Workers that are up', ['backend']));
  readonly #byWorker: Record<keyof WorkerInfo['stats'], Gauge | Counter> = {
    memoryBytes: new Gauge(
      this.#named('worker_memory_limit_bytes', 'Device memory that a worker may use', workerLabels),
    ),
    usedBytes: new Gauge(this.#named('worker_memory_used_bytes', 'Device memory that a worker holds', workerLabels)),
    cacheBytes: new Gauge(this.#named('plan_cache_bytes', 'Device memory in cached plans', workerLabels)),
    cacheHits: new Counter(this.#named('plan_cache_hits_total', 'Jobs that found their sorted nodes', workerLabels)),
    cacheMisses: new Counter(this.#named('plan_cache_misses_total', 'Jobs that did not', workerLabels)),
  };

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  #named(name: string, help: string, labelNames: string[]) {
    return { name: `nfft_${name}`, help, labelNames, registers: [this.#registry] };
  }

  countRequest(method: string, route: string, status: number, ms: number): void {
    this.#requests.observe({ method, route, status }, ms / 1000);
  }

  countJob({ spec: { operation }, status, error, device, timings }: Job): void {
    this.#ended.inc({ operation, status, code: error?.code ?? '' });
    for (const [step, ms] of Object.entries(timings))
      this.#steps.observe({ operation, backend: device?.backend ?? '', step }, ms / 1000);
  }

  /** Without a fleet, as when Redis is away, its figures are left out. */
  render(fleet: Fleet | undefined): Promise<string> {
    for (const metric of [this.#queued, this.#workers, ...Object.values(this.#byWorker)]) metric.reset();
    this.#running.remove({});
    if (fleet) this.#setFleet(fleet);
    return this.#registry.metrics();
  }

  #setFleet({ backlog, runningJobs, workers }: Fleet): void {
    for (const backend of ['auto', 'cuda', 'cpu']) this.#queued.set({ backend }, 0);
    for (const backend of ['cuda', 'cpu']) this.#workers.set({ backend }, 0);
    for (const [lane, count] of Object.entries(backlog)) this.#queued.inc({ backend: wishOf(lane) }, count);
    this.#running.set(runningJobs);
    for (const { id, host, backend, device, stats } of workers) {
      this.#workers.inc({ backend });
      for (const [name, metric] of Object.entries(this.#byWorker)) {
        metric.inc({ worker: id, host, backend, device: device.index }, stats[name as keyof typeof stats]);
      }
    }
  }
}
