/** One call, from its inputs in memory to its outputs in memory. */
import type { Logger } from 'pino';
import type { NamedArray } from '../../calls/messages.js';
import { countCall, type Tally } from '../../calls/tally.js';
import type { Permit } from '../../calls/tickets.js';
import { codeOf, fieldError, type Problem, ServiceError } from '../../spec/errors.js';
import type { Source } from '../../spec/request.js';
import type { CallResult, Device, Progress } from '../../spec/resources.js';
import { inputsOf, type JobSpec, parseSpec } from '../../spec/spec.js';
import type { Terms } from '../addon-types.js';
import { compute, shownTimings, type WorkContext } from '../computation.js';
import { classify } from '../failures.js';
import type { StoredSource } from '../stored-source.js';
import type { StoredInputs } from './stored-inputs.js';

const terms: Terms = { patienceMs: 1000, maySplit: false };
const reportEveryMs = 500;

/** What a worker runs every call with. */
export interface CallContext extends WorkContext {
  device: Device;
  maxJobSeconds: number;
  storedInputs: StoredInputs;
  tally: Tally;
  log: Logger;
  onDeviceLost(): void;
}

export interface CallRequest {
  spec: unknown;
  permit: Permit;
  arrays: NamedArray[];
  /** The values of each of `arrays`. */
  values: Uint8Array[];
  /** Set while the caller may still be writing them. */
  counter: Uint8Array | undefined;
  /** Gives the memory for the values of each output. */
  placeOutputs(outputs: NamedArray[]): Uint8Array[];
  onProgress(progress: Progress): void;
}

export interface Completed {
  result: CallResult;
  arrays: NamedArray[];
  values: Uint8Array[];
}

type CallOutcome = Completed | { error: Problem };

export class Call {
  readonly #context: CallContext;
  readonly #request: CallRequest;
  readonly #abort = new AbortController();
  readonly #startedAt = performance.now();
  readonly #stored = new Map<string, StoredSource & { id: string }>();
  #progress: Progress = { done: 0, total: 1 };

  constructor(context: CallContext, request: CallRequest) {
    this.#context = context;
    this.#request = request;
  }

  cancel(reason: ServiceError): void {
    this.#abort.abort(reason);
  }

  /** Never rejects. The engine has left the call's memory by the time it resolves. */
  async run(): Promise<CallOutcome> {
    const ticks = setInterval(() => this.#tick(), reportEveryMs);
    let deadline: NodeJS.Timeout | undefined;
    let operation = '';
    let outcome: CallOutcome;
    try {
      const spec = parseSpec(this.#request.spec);
      operation = spec.operation;
      deadline = this.#startDeadline(spec);
      outcome = await this.#compute(spec);
    } catch (error) {
      outcome = { error: await this.#explain(this.#abort.signal.reason ?? error) };
    }
    clearInterval(ticks);
    clearTimeout(deadline);
    for (const input of this.#stored.values()) input.release();
    if ('error' in outcome) countCall(this.#context.tally, operation, outcome.error.code);
    else countCall(this.#context.tally, operation, 'completed', outcome.result.timings);
    return outcome;
  }

  #startDeadline({ deadlineMs = Number.POSITIVE_INFINITY }: JobSpec): NodeJS.Timeout {
    const { maxJobSeconds } = this.#context;
    const overrun = (): ServiceError =>
      deadlineMs < maxJobSeconds * 1000
        ? new ServiceError('deadline_exceeded', `The call did not end within its deadlineMs of ${deadlineMs}`)
        : new ServiceError('time_limit_exceeded', `The call ran for over ${maxJobSeconds} s (NFFT_MAX_JOB_SECONDS)`);
    return setTimeout(() => this.cancel(overrun()), Math.min(deadlineMs, maxJobSeconds * 1000));
  }

  async #compute(spec: JobSpec): Promise<CallOutcome> {
    const { device } = this.#context;
    const { backend = 'auto' } = spec;
    if (backend !== 'auto' && backend !== device.backend)
      throw fieldError(
        'call_refused',
        'backend',
        `this worker has ${device.backend}, and the call asks for ${backend}`,
      );
    const inputs = await this.#gatherInputs(spec);
    let arrays: NamedArray[] = [];
    let values: Uint8Array[] = [];
    let queue = 0;
    const job = {
      id: `a call of ${this.#request.permit.owner}`,
      caller: { owner: this.#request.permit.owner, terms },
      signal: this.#abort.signal,
      onStart: () => (queue ||= performance.now() - this.#startedAt),
      onProgress: (done: number, total: number) => (this.#progress = { done, total }),
    };
    const { settings, steps, report } = await compute(this.#context, job, {
      spec,
      layouts: inputs,
      openInputs: () => inputs,
      makeOutputs: ({ outputs }) => {
        this.#abort.signal.throwIfAborted();
        arrays = Object.entries(outputs).map(([name, output]) => ({ name, ...output, fortranOrder: false }));
        values = this.#request.placeOutputs(arrays);
        return Object.fromEntries(arrays.map(({ name }, index) => [name, { memory: values[index], offset: 0 }]));
      },
    });
    const timings = shownTimings(this.#context, { queue, ...steps }, performance.now() - this.#startedAt);
    return { result: { settings, device, timings, report }, arrays, values };
  }

  async #gatherInputs(spec: JobSpec): Promise<Record<string, Source>> {
    const { permit, arrays, values, counter } = this.#request;
    const inputs: Record<string, Source> = {};
    for (const [name, input] of inputsOf(spec)) {
      if (!('id' in input))
        throw fieldError('invalid_spec', `inputs.${name}`, 'expected a stored array, since values go in `arrays`');
      const stored = await this.#context.storedInputs.open(permit, name, input.id);
      this.#stored.set(name, { ...stored, id: input.id });
      inputs[name] = stored.source;
    }
    for (const [index, { name, descr, shape, fortranOrder }] of arrays.entries()) {
      if (inputs[name]) throw fieldError('invalid_spec', `inputs.${name}`, 'expected it once, got it twice');
      const arrival = counter && { counter, start: values[index].byteOffset };
      inputs[name] = { memory: values[index], offset: 0, descr, shape, fortranOrder, arrival };
    }
    return inputs;
  }

  #tick(): void {
    this.#request.onProgress(this.#progress);
    this.#renewStoredInputs().catch(() => {});
  }

  async #renewStoredInputs(options?: { afresh: boolean }): Promise<void> {
    for (const [name, { id }] of this.#stored)
      (await this.#context.storedInputs.open(this.#request.permit, name, id, options)).release();
  }

  async #explain(thrown: unknown): Promise<Problem> {
    let error = thrown;
    // A stored input may have gone, or been cut short, since the last look at it.
    if (['io_error', 'invalid_input'].includes(codeOf(error) ?? ''))
      await this.#renewStoredInputs({ afresh: true }).catch((cause) => (error = cause));
    const { outcome, broken } = classify(error);
    if (broken || outcome.error.code === 'internal_error')
      this.#context.log.error({ err: error, owner: this.#request.permit.owner }, 'call hit a fault of the service');
    if (broken === 'device') this.#context.onDeviceLost();
    // A job would be offered to a device with more memory.
    if (outcome.error.code === 'out_of_memory')
      return new ServiceError('call_refused', outcome.error.detail).toProblem();
    return outcome.error;
  }
}
