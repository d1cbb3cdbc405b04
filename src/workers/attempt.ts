/** One attempt at a job: check it, fetch its inputs, run the engine, and store the outputs. */
import { randomUUID } from 'node:crypto';
import { encodeNpyHeader } from '../arrays/npy.js';
import { decodeArray, outputBytes, referenceTo } from '../queue/arrays.js';
import type { Claim, Outcome } from '../queue/claims.js';
import { checkVersion } from '../queue/ledger.js';
import { dataBytes } from '../spec/dtype.js';
import { fieldError } from '../spec/errors.js';
import type { JobPlan } from '../spec/operation.js';
import type { FileSink, FileSource } from '../spec/request.js';
import { inputsOf, type JobSpec, parseSpec } from '../spec/spec.js';
import { startNewFile } from '../store/disk.js';
import type { ArrayRecord } from '../store/ingest.js';
import { throwStoreError } from '../store/store.js';
import { compute, shownTimings, type WorkContext } from './computation.js';
import type { EngineJob } from './engine-group.js';
import { openSource, type StoredSource } from './stored-source.js';

export interface AttemptHooks extends EngineJob {
  /** The device is free for the next job, while this one's outputs are still being stored. Resolves when they may be. */
  onComputed: () => Promise<void>;
  /** Charges the outputs to the owner's quota, or throws. */
  reserve: (bytes: number) => Promise<void>;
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
  readonly #context: WorkContext;
  readonly #claim: Claim;
  readonly #opened: StoredSource[] = [];
  readonly #outputs: Record<string, ArrayRecord> = {};
  #plan: JobPlan | undefined;
  #openingMs = 0;

  constructor(context: WorkContext, claim: Claim) {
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
    const { job } = this.#claim;
    const startedAt = performance.now();
    // Anyone with access to Redis can queue a job, so nothing in it is taken on trust.
    checkVersion('job', job);
    const spec = parseSpec(JSON.parse(job.spec));
    const records = inputRecords(spec, this.#claim);
    const { settings, steps, report } = await compute(this.#context, hooks, {
      spec,
      layouts: records,
      openInputs: () => this.#openInputs(records),
      makeOutputs: async (plan) => {
        this.#plan = plan;
        const bytes = outputBytes(plan);
        if (bytes > Number(job.reservedBytes)) await hooks.reserve(bytes);
        return this.#draftOutputs(plan);
      },
    });

    const storingAt = performance.now();
    await hooks.onComputed();
    const outputs = Object.entries(this.#outputs).map(([name, record]) => ({
      ...record,
      origin: this.#plan?.originOf?.(name, report),
    }));
    for (const { id } of outputs) await this.#context.store.commit(id);
    const endedAt = performance.now();
    const queue = Number(job.startedAt) - Number(job.createdAt);
    if (steps.load !== undefined) steps.load += this.#openingMs;
    steps.store = (steps.store ?? 0) + endedAt - storingAt;
    const timings = shownTimings(this.#context, { queue, ...steps }, queue + endedAt - startedAt);
    const references = Object.entries(this.#outputs).map(([name, output]) => [name, referenceTo(output)]);
    return {
      kind: 'completed',
      outputs,
      result: { settings, timings, outputs: Object.fromEntries(references), report },
    };
  }

  async #openInputs(records: Record<string, ArrayRecord>): Promise<Record<string, FileSource>> {
    const startedAt = performance.now();
    const files: Record<string, FileSource> = {};
    for (const [name, record] of Object.entries(records)) {
      const opened = await openSource(this.#context.store, record);
      this.#opened.push(opened);
      // Arrays that came with the job will hardly be used again, and would only push others out of the cache.
      files[name] = this.#claim.job.ownArrays.includes(record.id) ? { ...opened.source, id: undefined } : opened.source;
    }
    this.#openingMs = performance.now() - startedAt;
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
      await startNewFile(path, header).catch(throwStoreError);
      files[name] = { path, offset: header.length };
    }
    return files;
  }
}
