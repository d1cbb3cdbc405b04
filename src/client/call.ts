/** One call as the client holds it, whichever way it travels. */
import { randomUUID } from 'node:crypto';
import type { Answer, NamedArray } from '../calls/messages.js';
import { dataBytes, dtypeOf } from '../spec/dtype.js';
import type { Job, Progress } from '../spec/resources.js';
import { arrayOfBytes, bytesOf, inputsOf, isStored, type NdArray, valuesOf } from './arrays.js';
import { freshMemory } from './fresh-memory.js';
import { outFor, overlap } from './out.js';
import { type ClientProgress, jsonText } from './transport.js';
import type { JobRequest, Outcome, RunOptions, Way } from './types.js';

type Stored = Record<string, { id: string } | undefined>;
type JobDraft = Pick<Job, 'id' | 'spec' | 'createdAt'>;

/** Fills `target` with the values of an answer's array. */
export type Receive = (target: Uint8Array, index: number) => Promise<void>;

const totalBytes = (arrays: NamedArray[]): number => arrays.reduce((sum, array) => sum + dataBytes(array), 0);

export class Call {
  readonly spec: Pick<Job['spec'], 'operation' | 'backend'> & { inputs: Stored };
  readonly arrays: NamedArray[] = [];
  readonly values: Uint8Array[] = [];
  readonly options: RunOptions;
  readonly #createdAt = new Date();
  #draft: JobDraft | undefined;

  private constructor(fields: object, options: RunOptions) {
    this.spec = { ...JSON.parse(jsonText(fields)), inputs: {} };
    this.options = options;
  }

  /** Undefined for a request that names a file, which only a job reads. */
  static of(request: JobRequest, options: RunOptions): Call | undefined {
    const { data, pick, where, inputs, ...fields } = request;
    if (data || pick || where) return undefined;
    const call = new Call(fields, options);
    for (const [name, input] of inputsOf(request)) {
      if (isStored(input)) call.spec.inputs[name] = { id: input.id };
      else if ('path' in input) return undefined;
      else {
        const { layout, bytes } = valuesOf(name, input);
        call.arrays.push({ name, ...layout });
        call.values.push(bytes);
      }
    }
    return call;
  }

  /** The same for calls whose outputs have the same sizes, as those of a loop do. */
  get signature(): string {
    return JSON.stringify([this.spec, this.arrays]);
  }

  readonly onRunning = (progress: Progress): void => this.options.onProgress?.({ stage: 'running', ...progress });

  /** Reports that these arrays have traveled. */
  moved(stage: ClientProgress['stage'], arrays: NamedArray[]): void {
    this.options.onProgress?.({ stage, done: totalBytes(arrays), total: totalBytes(arrays) });
  }

  /** Takes in an answer's values. `spare` serves for the first array, if it has the size. */
  async finish(answer: Answer, via: Way, receive: Receive, spare?: Uint8Array): Promise<Outcome> {
    const out = this.options.out && bytesOf(outFor(this.options.out, answer.arrays[0]));
    // A call that breaks off is sent again, so its inputs must stay whole until all of the answer is here.
    const inPlace = out && !this.values.some((input) => overlap(input, out));
    const first = inPlace ? out : spare;
    const targets: Uint8Array[] = [];
    for (const [index, bytes] of answer.arrays.map(dataBytes).entries()) {
      if (index === 0 && first?.length === bytes) targets.push(first);
      else targets.push(via === 'shared' ? await freshMemory(bytes) : Buffer.allocUnsafeSlow(bytes));
      await receive(targets[index], index);
    }
    this.options.signal?.throwIfAborted();
    if (out && !inPlace) {
      out.set(targets[0]);
      targets[0] = out;
    }
    this.moved('download', answer.arrays);
    const arrays: Record<string, NdArray> = {};
    for (const [index, array] of answer.arrays.entries()) arrays[array.name] = arrayOfBytes(array, targets[index]);
    return { job: this.#asJob(answer), arrays, via };
  }

  /** The part of a job's record that needs no answer. As after a deleted job, its new ids name nothing on the server. */
  draftJob(): JobDraft {
    if (this.#draft) return this.#draft;
    const inputs = { ...this.spec.inputs };
    for (const { name } of this.arrays) inputs[name] = { id: randomUUID() };
    const spec = { ...this.spec, inputs } as Job['spec'];
    this.#draft = { id: randomUUID(), spec, createdAt: this.#createdAt.toISOString() };
    return this.#draft;
  }

  /** The record that a job would have left. */
  #asJob({ result: { settings, device, timings, report }, arrays }: Answer): Job {
    const { id, spec, createdAt } = this.draftJob();
    const outputs: Job['outputs'] = {};
    for (const { name, shape, descr } of arrays)
      outputs[name] = { id: randomUUID(), shape, dtype: dtypeOf(descr).name };
    return {
      id,
      status: 'completed',
      spec,
      settings,
      device,
      timings,
      report,
      outputs,
      error: null,
      attempts: 1,
      createdAt,
      startedAt: createdAt,
      finishedAt: new Date().toISOString(),
    };
  }
}
