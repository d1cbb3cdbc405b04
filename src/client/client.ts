import { closeSync, openSync, writeSync } from 'node:fs';
import pMap from 'p-map';
import type { AcceptedBatch, Batch, Job, JobPage, JobStatus, StoredArray, WorkerInfo } from '../spec/resources.js';
import { type ArrayInput, arrayOfFile, type LocalInput, type NdArray, type Part, partOf } from './arrays.js';
import { ApiError } from './errors.js';
import { Plan, type PlanOptions } from './plan.js';
import { type CallOptions, formBody, jsonBody, Transport } from './transport.js';
import type { Arguments, ArrayResult, JobRequest, OperationName, PeriodogramResult, ResultOf } from './types.js';

export interface ClientOptions {
  /** NFFT_URL by default, or else this machine's port 8080. */
  url?: string;
  /** NFFT_API_KEY by default. */
  key?: string;
  /** How long a request that fails for a passing reason is tried again; 60 by default. */
  retrySeconds?: number;
}

type Identified = { id: string };

export const parallelCalls = 8;
const watchingSeconds = 0.25;
/** Under the idle timeouts that proxies usually have. */
const waitingSeconds = 25;

const jobPath = ({ id }: Identified): string => `/v1/jobs/${encodeURIComponent(id)}`;
const batchPath = ({ id }: Identified): string => `/v1/batches/${encodeURIComponent(id)}`;
const isStored = (input: ArrayInput): input is Identified => 'id' in input;
const isUnfinished = ({ status }: Job): boolean => status === 'queued' || status === 'running';

function inputsOf(request: JobRequest): [string, ArrayInput][] {
  return Object.entries(request.inputs ?? {}).filter(([, input]) => input !== undefined);
}

/** The job, if it has completed. */
export function completed(job: Job): Job {
  if (job.status === 'completed') return job;
  const canceled = {
    type: 'about:blank',
    title: 'Conflict',
    status: 409,
    code: 'canceled',
    detail: 'The job was canceled',
  } as const;
  throw new ApiError({ ...(job.error ?? canceled), jobId: job.id });
}

/** Runs `work`, and if `signal` cuts it short, `cancel` too. */
async function cancelOnAbort<Value>(
  work: Promise<Value>,
  signal: AbortSignal | undefined,
  cancel: () => Promise<unknown>,
): Promise<Value> {
  try {
    return await work;
  } catch (error) {
    if (signal?.aborted) await cancel().catch(() => {});
    throw error;
  }
}

export class Client {
  readonly url: string;
  readonly #transport: Transport;

  constructor({ url, key = process.env.NFFT_API_KEY, retrySeconds = 60 }: ClientOptions = {}) {
    this.url = url || process.env.NFFT_URL || 'http://127.0.0.1:8080';
    this.#transport = new Transport(this.url, key, retrySeconds);
  }

  forward(request: Arguments<'forward'>, options?: CallOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'forward' }, options);
  }

  adjoint(request: Arguments<'adjoint'>, options?: CallOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'adjoint' }, options);
  }

  type3(request: Arguments<'type3'>, options?: CallOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'type3' }, options);
  }

  density(request: Arguments<'density'>, options?: CallOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'density' }, options);
  }

  inverse(request: Arguments<'inverse'>, options?: CallOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'inverse' }, options);
  }

  periodogram(request: Arguments<'periodogram'>, options?: CallOptions): Promise<PeriodogramResult> {
    return this.run({ ...request, operation: 'periodogram' }, options);
  }

  /** For many transforms on the same nodes. */
  plan(nodes: LocalInput, options: PlanOptions): Plan {
    return new Plan(this, nodes, options);
  }

  /** Submits, waits and downloads. */
  async run<Request extends JobRequest>(
    request: Request,
    options: CallOptions = {},
  ): Promise<ResultOf<Request['operation']>> {
    return this.result<Request['operation']>(await this.complete(request, options), options);
  }

  /** Submits and waits, leaving the outputs on the server. Aborting `signal` cancels the job. */
  async complete(request: JobRequest, options: CallOptions = {}): Promise<Job> {
    // A short wait saves a small job a round trip, and soon yields the id that canceling needs.
    const job = await this.#submit(request, options, watchingSeconds);
    return cancelOnAbort(this.wait(job, options), options.signal, () => this.cancel(job));
  }

  submit(request: JobRequest, options: CallOptions = {}): Promise<Job> {
    return this.#submit(request, options, 0);
  }

  async #submit(request: JobRequest, options: CallOptions, waitSeconds: number): Promise<Job> {
    const { data, pick, ...fields } = request;
    const inputs: Record<string, Identified> = {};
    const files: Record<string, Part> = data ? { data: await partOf('data', data) } : {};
    for (const [name, input] of inputsOf(request)) {
      if (isStored(input)) inputs[name] = { id: input.id };
      else files[name] = await partOf(name, input);
    }
    const spec = { ...fields, inputs };
    const body = Object.keys(files).length > 0 ? formBody(spec, files) : jsonBody(spec);
    return this.#transport.json('POST', '/v1/jobs', { ...options, body, query: { pick }, waitSeconds });
  }

  /** Resolves once the job has completed, and rejects if it failed or was canceled. Aborting leaves it running. */
  async wait(given: Job | Identified, { signal, onProgress }: CallOptions = {}): Promise<Job> {
    let job = 'status' in given ? given : await this.job(given.id);
    const waitSeconds = onProgress ? watchingSeconds : waitingSeconds;
    while (isUnfinished(job)) {
      onProgress?.({ stage: job.status === 'queued' ? 'queued' : 'running', done: 0, total: 0, ...job.progress });
      job = await this.#transport.json('GET', jobPath(job), { signal, waitSeconds });
    }
    return completed(job);
  }

  async result<Name extends OperationName>(given: Job | Identified, options?: CallOptions): Promise<ResultOf<Name>> {
    const job = await this.wait(given, options);
    const arrays: Record<string, NdArray> = {};
    for (const [name, array] of Object.entries(job.outputs)) arrays[name] = await this.download(array, options);
    return { ...(arrays.peaks ? arrays : Object.values(arrays)[0]), job } as ResultOf<Name>;
  }

  job(id: string): Promise<Job> {
    return this.#transport.json('GET', jobPath({ id }));
  }

  /** This key's jobs, newest first. */
  jobs(status?: JobStatus): AsyncIterable<Job> {
    return this.#pages('/v1/jobs', { status });
  }

  async *#pages(path: string, query: { status?: JobStatus }): AsyncIterable<Job> {
    let cursor: string | undefined;
    do {
      const page = await this.#transport.json<JobPage>('GET', path, { query: { ...query, cursor } });
      yield* page.jobs;
      cursor = page.next ?? undefined;
    } while (cursor);
  }

  cancel(job: Identified): Promise<Job> {
    return this.#transport.json('POST', `${jobPath(job)}/cancel`);
  }

  deleteJob(job: Identified): Promise<void> {
    return this.#transport.json('DELETE', jobPath(job));
  }

  /** A PNG of a completed job's result, or of an inverse's residuals. */
  picture(job: Identified, view?: 'result' | 'residuals'): Promise<Buffer> {
    return this.#transport.bytes('GET', `${jobPath(job)}/picture`, 'image/png', { query: { view } });
  }

  /** Queues all the jobs or none. An array object or a path that several share travels once. */
  async submitBatch(requests: Iterable<JobRequest>, { signal }: CallOptions = {}): Promise<AcceptedBatch> {
    const uploads = new Map<unknown, Promise<StoredArray>>();
    const idOf = async (name: string, input: ArrayInput): Promise<Identified> => {
      if (isStored(input)) return { id: input.id };
      // A file may give each input something else.
      const key = 'path' in input ? `${name}=${input.path}` : input;
      const upload = uploads.get(key) ?? this.store(input, { signal, pick: name });
      uploads.set(key, upload);
      return { id: (await upload).id };
    };
    const specOf = async (request: JobRequest): Promise<object> => {
      const inputs: Record<string, Identified> = {};
      for (const [name, input] of inputsOf(request)) inputs[name] = await idOf(name, input);
      return { ...request, inputs };
    };
    try {
      const jobs = await pMap(requests, specOf, { concurrency: parallelCalls });
      return await this.#transport.json('POST', '/v1/batches', { signal, body: jsonBody({ jobs }) });
    } finally {
      // Accepted jobs hold on to their inputs.
      const stored = (await Promise.allSettled(uploads.values())).flatMap((each) =>
        'value' in each ? [each.value] : [],
      );
      await pMap(stored, (array) => this.deleteArray(array).catch(() => {}), { concurrency: parallelCalls });
    }
  }

  /** The batch's jobs, in order, once each has ended in whatever way. */
  async waitBatch(batch: Identified, { signal, onProgress }: CallOptions = {}): Promise<Job[]> {
    const call = { signal, query: { limit: 0 }, waitSeconds: onProgress ? watchingSeconds : waitingSeconds };
    for (let unfinished = 1; unfinished > 0; ) {
      const { counts, total } = await this.#transport.json<Batch>('GET', batchPath(batch), call);
      unfinished = counts.queued + counts.running;
      onProgress?.({ stage: 'running', done: total - unfinished, total });
    }
    const jobs: Job[] = [];
    for await (const job of this.#pages(batchPath(batch), {})) jobs.push(job);
    return jobs;
  }

  cancelBatch(batch: Identified): Promise<Batch> {
    return this.#transport.json('POST', `${batchPath(batch)}/cancel`);
  }

  /** Submits a batch and waits for it. Aborting `signal` cancels it. */
  async completeBatch(requests: Iterable<JobRequest>, options: CallOptions = {}): Promise<Job[]> {
    const batch = await this.submitBatch(requests, options);
    return cancelOnAbort(this.waitBatch(batch, options), options.signal, () => this.cancelBatch(batch));
  }

  /** The results of a batch, in order. It rejects with the first failed job's error. */
  async map<Request extends JobRequest>(
    requests: Request[],
    options: CallOptions = {},
  ): Promise<ResultOf<Request['operation']>[]> {
    const jobs = requests.length === 0 ? [] : (await this.completeBatch(requests, options)).map(completed);
    const fetch = (job: Job): Promise<ResultOf<Request['operation']>> => this.result(job, { signal: options.signal });
    return pMap(jobs, fetch, { concurrency: parallelCalls });
  }

  /** `pick` says which input a table or a .npz file is, as in `samples` or `nodes=x:y`. */
  async store(input: LocalInput, { pick, ...options }: CallOptions & { pick?: string } = {}): Promise<StoredArray> {
    const body = { type: 'application/octet-stream', parts: [await partOf(pick ?? 'array', input)] };
    return this.#transport.json('POST', '/v1/arrays', { ...options, body, query: { pick } });
  }

  async download({ id }: Identified, options?: CallOptions): Promise<NdArray> {
    let file = Buffer.alloc(0);
    let length = 0;
    const fill = (piece: Buffer, at: number, size: number): void => {
      length = at + piece.length;
      // It grows more than once only behind a proxy that hides the size.
      if (length > file.length) {
        const earlier = file;
        file = Buffer.allocUnsafeSlow(size >= length ? size : 2 * length);
        earlier.copy(file);
      }
      piece.copy(file, at);
    };
    await this.#transport.download(id, fill, options);
    return arrayOfFile(file.subarray(0, length));
  }

  /** Streams a stored array into a .npy file. */
  async save({ id }: Identified, path: string, options?: CallOptions): Promise<void> {
    const file = openSync(path, 'w');
    const write = (piece: Buffer, at: number): void => {
      for (let done = 0; done < piece.length; ) done += writeSync(file, piece, done, piece.length - done, at + done);
    };
    await this.#transport.download(id, write, options).finally(() => closeSync(file));
  }

  deleteArray({ id }: Identified): Promise<void> {
    return this.#transport.json('DELETE', `/v1/arrays/${encodeURIComponent(id)}`);
  }

  async workers(): Promise<WorkerInfo[]> {
    return (await this.#transport.json<{ workers: WorkerInfo[] }>('GET', '/v1/workers')).workers;
  }
}
