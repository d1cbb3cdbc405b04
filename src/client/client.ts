import { closeSync, openSync, writeSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import pMap from 'p-map';
import type { PeriodPage } from '../periods/schema.js';
import type { PictureRequest } from '../picture/job.js';
import { codeOf } from '../spec/errors.js';
import type {
  AcceptedBatch,
  Batch,
  BatchSummary,
  Job,
  JobStatus,
  Key,
  StoredArray,
  WorkerInfo,
} from '../spec/resources.js';
import {
  type ArrayInput,
  arrayOfFile,
  inputsOf,
  isStored,
  type LocalInput,
  type NdArray,
  type Part,
  partOf,
  valuesOf,
} from './arrays.js';
import { Caller, type CallLimit, callLimit } from './caller.js';
import { ApiError } from './errors.js';
import { dataOfOut, outFor } from './out.js';
import { completed, resultOf } from './outcome.js';
import { Plan, type PlanOptions } from './plan.js';
import { type CallOptions, formBody, jsonBody, Transport } from './transport.js';
import type {
  Arguments,
  ArrayResult,
  BatchJob,
  BatchOptions,
  JobRequest,
  OperationName,
  Outcome,
  PeriodogramResult,
  ResultOf,
  RunOptions,
} from './types.js';

export interface ClientOptions {
  /** NFFT_URL by default, or else this machine's port 8080. */
  url?: string;
  /** NFFT_API_KEY by default. */
  key?: string;
  /** How long a request that fails for a passing reason is tried again; 60 by default. */
  retrySeconds?: number;
  /** The fastest way that calls may take. NFFT_CALLS by default, or else `auto`. */
  calls?: CallLimit;
}

type Identified = { id: string };
type PeriodQuery = { offset?: number; limit?: number; sort?: 'power' };

export const parallelCalls = 8;
const watchingSeconds = 0.25;
/** Under the idle timeouts that proxies usually have. */
const waitingSeconds = 25;

const jobPath = ({ id }: Identified): string => `/v1/jobs/${encodeURIComponent(id)}`;
const batchPath = ({ id }: Identified): string => `/v1/batches/${encodeURIComponent(id)}`;

/** Deletes what it can, and stops once the service is away. What stays expires by itself. */
async function tidy(items: Identified[], remove: (item: Identified) => Promise<void>): Promise<void> {
  const attempt = (item: Identified): Promise<void> =>
    remove(item).catch((error) => (codeOf(error) === 'not_found' ? undefined : Promise.reject(error)));
  await pMap(items, attempt, { concurrency: parallelCalls }).catch(() => {});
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
  readonly #caller: Caller;

  constructor({ url, key = process.env.NFFT_API_KEY, retrySeconds = 60, calls }: ClientOptions = {}) {
    this.url = url || process.env.NFFT_URL || 'http://127.0.0.1:8080';
    this.#transport = new Transport(this.url, key, retrySeconds);
    this.#caller = new Caller(this.#transport, callLimit(this.url, calls));
  }

  forward(request: Arguments<'forward'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'forward' }, options);
  }

  adjoint(request: Arguments<'adjoint'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'adjoint' }, options);
  }

  normal(request: Arguments<'normal'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'normal' }, options);
  }

  type3(request: Arguments<'type3'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'type3' }, options);
  }

  density(request: Arguments<'density'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'density' }, options);
  }

  inverse(request: Arguments<'inverse'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'inverse' }, options);
  }

  periodogram(request: Arguments<'periodogram'>, options?: RunOptions): Promise<PeriodogramResult> {
    return this.run({ ...request, operation: 'periodogram' }, options);
  }

  image(request: Arguments<'image'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'image' }, options);
  }

  predict(request: Arguments<'predict'>, options?: RunOptions): Promise<ArrayResult> {
    return this.run({ ...request, operation: 'predict' }, options);
  }

  /** For many transforms on the same nodes. */
  plan(nodes: LocalInput, options: PlanOptions): Plan {
    return new Plan(this, nodes, options);
  }

  /** Submits, waits and downloads; or with `keep: false`, makes a call. */
  async run<Request extends JobRequest>(
    request: Request,
    options: RunOptions = {},
  ): Promise<ResultOf<Request['operation']>> {
    if (options.out !== undefined) dataOfOut(options.out);
    const called = options.keep === false ? await this.#caller.run(request, options) : undefined;
    return resultOf<Request['operation']>(called ?? (await this.#runJob(request, options)));
  }

  async #runJob(request: JobRequest, { keep = true, ...options }: RunOptions): Promise<Outcome> {
    let id: string | undefined;
    try {
      const job = await this.complete(request, options);
      id = job.id;
      return await this.#fetch(job, options);
    } catch (error) {
      if (error instanceof ApiError) id ??= error.problem.jobId;
      throw error;
    } finally {
      if (id && !keep && !options.signal?.aborted) await this.deleteJob({ id }).catch(() => {});
    }
  }

  /** Lets go of the sessions with workers, which otherwise end when they have been idle for a while. */
  async close(): Promise<void> {
    this.#caller.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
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
    const { data, pick, where, ...fields } = request;
    const inputs: Record<string, Identified> = {};
    const files: Record<string, Part> = data ? { data: await partOf('data', data) } : {};
    for (const [name, input] of inputsOf(request)) {
      if (isStored(input)) inputs[name] = { id: input.id };
      else files[name] = await partOf(name, input);
    }
    const spec = { ...fields, inputs };
    const body = Object.keys(files).length > 0 ? formBody(spec, files) : jsonBody(spec);
    return this.#transport.json('POST', '/v1/jobs', { ...options, body, query: { pick, where }, waitSeconds });
  }

  /** Resolves once the job has completed, and rejects if it failed or was canceled. Aborting leaves it running. */
  async wait(given: BatchJob | Identified, { signal, onProgress }: CallOptions = {}): Promise<Job> {
    let job = 'status' in given ? given : await this.job(given.id);
    const waitSeconds = onProgress ? watchingSeconds : waitingSeconds;
    while (job.status === 'queued' || job.status === 'running') {
      onProgress?.({ stage: job.status === 'queued' ? 'queued' : 'running', done: 0, total: 0, ...job.progress });
      job = await this.#transport.json('GET', jobPath(job), { signal, waitSeconds });
    }
    return completed(job);
  }

  /** Waits and downloads. It rejects if a periodogram's only curve failed, and warns of lesser faults. */
  async result<Name extends OperationName>(
    given: BatchJob | Identified,
    options?: CallOptions,
  ): Promise<ResultOf<Name>> {
    return resultOf<Name>(await this.#fetch(await this.wait(given, options), options));
  }

  async #fetch(job: Job, { out, ...options }: RunOptions = {}): Promise<Outcome> {
    const arrays: Record<string, NdArray> = {};
    for (const [name, array] of Object.entries(job.outputs)) arrays[name] = await this.download(array, options);
    if (out) {
      const [first] = Object.values(arrays);
      const data = outFor(out, valuesOf('out', first).layout);
      data.set(first.data);
      first.data = data;
    }
    return { job, arrays, via: 'job' };
  }

  job(id: string): Promise<Job> {
    return this.#transport.json('GET', jobPath({ id }));
  }

  /** This key's jobs, newest first. */
  jobs(status?: JobStatus): AsyncIterable<Job> {
    return this.#pages<Job>('/v1/jobs', 'jobs', { status });
  }

  /** This key's batches, newest first. */
  batches(): AsyncIterable<BatchSummary> {
    return this.#pages<BatchSummary>('/v1/batches', 'batches');
  }

  async *#pages<Item>(path: string, list: 'jobs' | 'batches', query: { status?: JobStatus } = {}): AsyncIterable<Item> {
    let cursor: string | undefined;
    do {
      const page = await this.#transport.json<Record<typeof list, Item[]> & { next: string | null }>('GET', path, {
        query: { ...query, cursor },
      });
      yield* page[list];
      cursor = page.next ?? undefined;
    } while (cursor);
  }

  cancel(job: Identified): Promise<Job> {
    return this.#transport.json('POST', `${jobPath(job)}/cancel`);
  }

  deleteJob(job: Identified): Promise<void> {
    return this.#transport.json('DELETE', jobPath(job));
  }

  /** A PNG of a completed job's result, or of an inverse's progress. `item` is a curve or a batch's item, from 0. */
  picture(
    job: Identified,
    view?: PictureRequest['view'],
    { item, slice, signal }: PictureRequest & CallOptions = {},
  ): Promise<Buffer> {
    return this.#transport.bytes('GET', `${jobPath(job)}/picture`, 'image/png', {
      signal,
      query: { view, item, slice },
    });
  }

  /** A periodogram's table, with a row for each curve. `sort` needs a `limit`. */
  periods(job: Identified, { offset, limit, sort, signal }: PeriodQuery & CallOptions = {}): Promise<PeriodPage> {
    return this.#transport.json('GET', `${jobPath(job)}/periods`, { signal, query: { offset, limit, sort } });
  }

  /** Streams that table into a file. */
  savePeriods(job: Identified, path: string, format: 'csv' | 'json', { signal }: CallOptions = {}): Promise<void> {
    const type = format === 'csv' ? 'text/csv' : 'application/json';
    return this.#transport.stream(`${jobPath(job)}/periods`, type, { signal }, (pieces) => writeFile(path, pieces));
  }

  /** Queues all the jobs or none. An array object or a path that several share travels once. */
  async submitBatch(requests: Iterable<JobRequest>, { signal, label }: BatchOptions = {}): Promise<AcceptedBatch> {
    const uploads = new Map<unknown, Promise<StoredArray>>();
    let settled = false;
    const idOf = async (name: string, input: ArrayInput): Promise<Identified> => {
      if (isStored(input)) return { id: input.id };
      // One request has failed while others were under way, and a later upload would never be deleted.
      if (settled) throw new Error('The batch was given up');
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
      return await this.#transport.json('POST', '/v1/batches', { signal, body: jsonBody({ label, jobs }) });
    } finally {
      settled = true;
      // Accepted jobs hold on to their inputs.
      const stored = (await Promise.allSettled(uploads.values())).flatMap((each) =>
        'value' in each ? [each.value] : [],
      );
      await tidy(stored, (array) => this.deleteArray(array));
    }
  }

  /** The batch's jobs, one for each request and in their order, once each has ended in whatever way. */
  async waitBatch(batch: Identified, { signal, onProgress }: CallOptions = {}): Promise<BatchJob[]> {
    const call = { signal, query: { limit: 0 }, waitSeconds: onProgress ? watchingSeconds : waitingSeconds };
    for (let unfinished = 1; unfinished > 0; ) {
      const { counts, total } = await this.#transport.json<Batch>('GET', batchPath(batch), call);
      unfinished = counts.queued + counts.running;
      onProgress?.({ stage: 'running', done: total - unfinished, total });
    }
    const jobs: BatchJob[] = [];
    for await (const job of this.#pages<BatchJob>(batchPath(batch), 'jobs')) jobs.push(job);
    return jobs;
  }

  cancelBatch(batch: Identified): Promise<Batch> {
    return this.#transport.json('POST', `${batchPath(batch)}/cancel`);
  }

  /** Submits a batch and waits for it. Aborting `signal` cancels it. */
  async completeBatch(requests: Iterable<JobRequest>, options: BatchOptions = {}): Promise<BatchJob[]> {
    const batch = await this.submitBatch(requests, options);
    return cancelOnAbort(this.waitBatch(batch, options), options.signal, () => this.cancelBatch(batch));
  }

  /**
   * The results of a batch, in order, after which its jobs are deleted unless `keep` is set. It rejects with the first
   * failed job's error, and then deletes nothing, so that the other results can still be fetched.
   */
  async map<Request extends JobRequest>(
    requests: Request[],
    { keep = false, ...options }: BatchOptions & { keep?: boolean } = {},
  ): Promise<ResultOf<Request['operation']>[]> {
    const jobs = requests.length === 0 ? [] : (await this.completeBatch(requests, options)).map(completed);
    const fetch = (job: Job): Promise<ResultOf<Request['operation']>> => this.result(job, { signal: options.signal });
    const results = await pMap(jobs, fetch, { concurrency: parallelCalls });
    if (!keep) await tidy(jobs, (job) => this.deleteJob(job));
    return results;
  }

  /** `pick` says which input a table or a .npz file is, as in `samples` or `nodes=x:y`. */
  async store(input: LocalInput, { pick, ...options }: CallOptions & { pick?: string } = {}): Promise<StoredArray> {
    const part = await partOf(pick ?? 'array', input);
    const body = { type: 'application/octet-stream', parts: [part] };
    return this.#transport.json('POST', '/v1/arrays', { ...options, body, query: { pick, name: part.name } });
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

  deleteArray({ id }: Identified, { signal }: CallOptions = {}): Promise<void> {
    return this.#transport.json('DELETE', `/v1/arrays/${encodeURIComponent(id)}`, { signal });
  }

  /** Whose key this client has, and whether the service needs one. */
  key(): Promise<Key> {
    return this.#transport.json('GET', '/v1/key');
  }

  async workers(): Promise<WorkerInfo[]> {
    return (await this.#transport.json<{ workers: WorkerInfo[] }>('GET', '/v1/workers')).workers;
  }
}
