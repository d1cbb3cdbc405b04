/** One attempt at a job: check it, fetch its inputs, run the engine, and store the outputs. */
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { encodeNpyHeader } from '../arrays/npy.js';
import { decodeArray, outputBytes, referenceTo } from '../queue/arrays.js';
import type { Claim, Outcome } from '../queue/claims.js';
import { checkVersion } from '../queue/ledger.js';
import type { CunfftOptions } from '../spec/cunfft-options.js';
import { dataBytes } from '../spec/dtype.js';
import { fieldError } from '../spec/errors.js';
import type { Limits } from '../spec/limits.js';
import type { JobDefaults, JobPlan } from '../spec/operation.js';
import type { FileSink, FileSource } from '../spec/request.js';
import type { Timings } from '../spec/resources.js';
import type { EngineRequest } from '../spec/spec.js';
import { type AnyPlan, inputsOf, type JobSpec, parseSpec, planJob } from '../spec/spec.js';
import { diskCall } from '../store/disk.js';
import type { ArrayRecord } from '../store/ingest.js';
import { type LocalFile, type Store, throwStoreError } from '../store/store.js';
import type { EngineResult } from './addon-types.js';
import type { EngineGroup, EngineJob } from './engine-group.js';

/** A job's record lives in Redis, so its size must not grow with the job's. */
const maxReportedLaunches = 100;

/** What a worker runs every job with. */
export interface AttemptContext {
  engines: EngineGroup;
  store: Store;
  limits: Limits;
  options: CunfftOptions & JobDefaults;
}

export interface AttemptHooks extends EngineJob {
  /** The device is free for the next job, while this one's outputs are still being stored. */
  onComputed: () => void;
  /** Charges the outputs to the owner's quota, or throws. */
  reserve: (bytes: number) => Promise<void>;
}

function mapValues<From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));
}

function inputRecords(spec: JobSpec, claim: Claim): Record<string, ArrayRecord> {
  const arrays = claim.arrays.map(decodeArray);
  const entries = inputsOf(spec).map(([name, input]) => {
    const array = 'id' in input && arrays.find(({ id }) => id === input.id);
    if (!array) throw fieldError('array_not_found', `inputs.${name}`, 'expected the id of a stored array');
    return [name, array];
  });
  return Object.fromEntries(entries);
}

export class Attempt {
  readonly #context: AttemptContext;
  readonly #claim: Claim;
  readonly #opened: LocalFile[] = [];
  readonly #outputs: Record<string, ArrayRecord> = {};

  constructor(context: AttemptContext, claim: Claim) {
    this.#context = context;
    this.#claim = claim;
  }

  /** Lets go of the inputs, and removes the outputs unless they are to be kept. */
  async close({ keepOutputs }: { keepOutputs: boolean }): Promise<void> {
    for (const file of this.#opened) file.release();
    if (!keepOutputs)
      await this.#context.store.remove(Object.values(this.#outputs).map(({ id }) => id)).catch(() => {});
  }

  /** Throws the engine's errors and `ServiceError`s. */
  async run(hooks: AttemptHooks): Promise<Outcome> {
    const { engines, store, limits, options } = this.#context;
    const { job } = this.#claim;
    const startedAt = performance.now();
    // Anyone with access to Redis can queue a job, so nothing in it is taken on trust.
    checkVersion('job', job);
    const spec = parseSpec(JSON.parse(job.spec));
    const records = inputRecords(spec, this.#claim);
    let plan = planJob(spec, records, options, limits);

    const loadingAt = performance.now();
    const inputs = await this.#openInputs(records);
    const loadMs = performance.now() - loadingAt;
    if (plan.afterSurvey) {
      const survey = await engines.run(hooks, { ...plan.request, inputs, outputs: {} } as EngineRequest);
      plan = planJob({ ...spec, ...plan.afterSurvey(survey.report) }, records, options, limits);
    }
    const bytes = outputBytes(plan);
    if (bytes > Number(job.reservedBytes)) await hooks.reserve(bytes);
    const outputs = await this.#draftOutputs(plan);
    // Nodes that came with the job will hardly be used again, and would only push others out of the cache.
    const nodesId = records.nodes && !job.ownArrays.includes(records.nodes.id) ? records.nodes.id : undefined;
    const request = { ...plan.request, inputs, outputs, ...(nodesId && { nodesId }) } as EngineRequest;
    const computed = await engines.run(hooks, request);
    hooks.onComputed();

    const storingAt = performance.now();
    for (const { id } of Object.values(this.#outputs)) await store.commit(id);
    const endedAt = performance.now();
    const queue = Number(job.startedAt) - Number(job.createdAt);
    const { load, store: engineStore = 0 } = computed.timings;
    const steps: Timings = {
      queue,
      ...computed.timings,
      ...(load !== undefined && { load: load + loadMs }),
      store: engineStore + endedAt - storingAt,
    };
    const timings = { ...(options.MEASURED_TIMES && steps), total: queue + endedAt - startedAt };
    return {
      kind: 'completed',
      outputs: Object.values(this.#outputs),
      result: {
        settings: this.#settings(plan, computed),
        timings: mapValues(timings, (ms) => Math.round(ms * 1e4) / 1e4),
        outputs: mapValues(this.#outputs, referenceTo),
        report: computed.report,
      },
    };
  }

  async #openInputs(records: Record<string, ArrayRecord>): Promise<Record<string, FileSource>> {
    const files: Record<string, FileSource> = {};
    for (const [name, { id, descr, shape, fortranOrder, offset }] of Object.entries(records)) {
      const file = await this.#context.store.open(id, offset + dataBytes({ descr, shape }));
      this.#opened.push(file);
      files[name] = { path: file.path, offset, descr, shape, fortranOrder };
    }
    return files;
  }

  /** Each attempt writes under new ids, so a worker that was given up for dead cannot spoil another's result. */
  async #draftOutputs(plan: JobPlan): Promise<Record<string, FileSink>> {
    const files: Record<string, FileSink> = {};
    for (const [name, output] of Object.entries(plan.outputs)) {
      const layout = { ...output, fortranOrder: false };
      const header = encodeNpyHeader(layout);
      const record = { id: randomUUID(), ...layout, offset: header.length };
      const path = await this.#context.store.draft(record.id, header.length + dataBytes(layout));
      this.#outputs[name] = record;
      await diskCall(() => writeFile(path, header, { flag: 'wx' })).catch(throwStoreError);
      files[name] = { path, offset: header.length };
    }
    return files;
  }

  #settings({ request }: AnyPlan, { settings, peakBytes, computeMs }: EngineResult): Record<string, unknown> {
    const { operation: _, ...resolved } = request;
    const asked = 'window' in request ? request.window : undefined;
    const window = settings.window && { ...asked, ...settings.window };
    const launches = settings.launches?.slice(0, maxReportedLaunches);
    return { ...resolved, ...settings, window, launches, peakBytes, computeMs, options: this.#context.options };
  }
}
