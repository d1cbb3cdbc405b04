import type { StoredArray } from '../spec/resources.js';
import type { ArrayInput, LocalInput } from './arrays.js';
import type { Client } from './client.js';
import { ApiError } from './errors.js';
import { release, releaseWhenDropped } from './release.js';
import type { Arguments, ArrayResult, JobRequest, RunOptions } from './types.js';

export type PlanOptions = Omit<Arguments<'adjoint'>, 'inputs' | 'data' | 'pick' | 'where'> & { modes: number[] };

type PlanCall = Omit<RunOptions, 'keep'>;
type Solver = Pick<Arguments<'inverse'>, 'iterations' | 'regularization' | 'residual'>;

/**
 * Transforms on one set of nodes, which travel once, and again if they have expired. `sign` is that of `forward`, and
 * `adjoint` takes the opposite. They run as calls where they can, and leave nothing else on the server.
 */
export class Plan {
  readonly #client: Client;
  readonly #nodes: LocalInput;
  readonly #options: PlanOptions;
  #stored: Promise<StoredArray> | undefined;

  constructor(client: Client, nodes: LocalInput, options: PlanOptions) {
    this.#client = client;
    // A copy, so that a later upload is the same array even if the caller has changed theirs.
    this.#nodes = structuredClone(nodes);
    this.#options = options;
  }

  forward(coefficients: ArrayInput, call?: PlanCall): Promise<ArrayResult> {
    return this.#run({ ...this.#options, operation: 'forward', inputs: { coefficients } }, call);
  }

  adjoint(samples: ArrayInput, { weights, ...call }: PlanCall & { weights?: ArrayInput } = {}): Promise<ArrayResult> {
    const sign = this.#options.sign === 1 ? -1 : 1;
    return this.#run({ ...this.#options, sign, operation: 'adjoint', inputs: { samples, weights } }, call);
  }

  density({ iterations, ...call }: PlanCall & { iterations?: number } = {}): Promise<ArrayResult> {
    const { tolerance, window, sign, modeOrder, method, verify, ...options } = this.#options;
    return this.#run({ ...options, iterations, operation: 'density' }, call);
  }

  inverse(
    samples: ArrayInput,
    {
      weights,
      sensitivities,
      signal,
      onProgress,
      out,
      ...solver
    }: PlanCall & Solver & { weights?: ArrayInput; sensitivities?: ArrayInput } = {},
  ): Promise<ArrayResult> {
    const { window, verify, ...options } = this.#options;
    const inputs = { samples, weights, sensitivities };
    return this.#run({ ...options, ...solver, operation: 'inverse', inputs }, { signal, onProgress, out });
  }

  /** The nodes as they are stored. */
  nodes(): Promise<StoredArray> {
    this.#stored ??= this.#client.store(this.#nodes, { pick: 'nodes' }).then(
      (nodes) => releaseWhenDropped(this.#client, nodes),
      (error) => {
        this.#stored = undefined;
        throw error;
      },
    );
    return this.#stored;
  }

  /** Frees the nodes on the server, which otherwise happens when the plan is collected or the program ends. */
  async close(): Promise<void> {
    const stored = this.#stored;
    this.#stored = undefined;
    await stored?.then((nodes) => release(nodes.id)).catch(() => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #run(
    request: JobRequest<'forward' | 'adjoint' | 'density' | 'inverse'>,
    call?: PlanCall,
    renewable = true,
  ): Promise<ArrayResult> {
    const stored = this.nodes();
    try {
      const inputs = { ...request.inputs, nodes: await stored };
      return await this.#client.run({ ...request, inputs }, { ...call, keep: false });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { code, field } = error.problem;
      if (code !== 'array_not_found' || field !== 'inputs.nodes' || !renewable) throw error;
      if (this.#stored === stored) this.#stored = undefined;
      return this.#run(request, call, false);
    }
  }
}
