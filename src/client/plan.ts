import type { StoredArray } from '../spec/resources.js';
import { type ArrayInput, isStored, type LocalInput } from './arrays.js';
import type { Client } from './client.js';
import { ApiError } from './errors.js';
import { ResidentArray } from './resident-array.js';
import type { Arguments, ArrayResult, JobRequest, RunOptions } from './types.js';

type Fields = Omit<Arguments<'adjoint'>, 'inputs' | 'data' | 'pick' | 'where'> & { modes: number[] };
/** Given to one call, they take the place of the plan's own. */
type Encoding = { weights?: ArrayInput; sensitivities?: ArrayInput };
export type PlanOptions = Fields & Encoding;

type PlanCall = Omit<RunOptions, 'keep'>;
type Solver = Pick<Arguments<'inverse'>, 'iterations' | 'regularization' | 'residual' | 'penalty'> & {
  initial?: ArrayInput;
  prior?: ArrayInput;
};
type Inputs = Record<string, ArrayInput | ResidentArray | undefined>;

/**
 * Transforms on one set of nodes, with any weights and coils' maps, which all travel once. `sign` is that of `forward`,
 * and `adjoint` takes the opposite. They run as calls where they can, and leave nothing else on the server.
 */
export class Plan {
  readonly #client: Client;
  readonly #fields: Fields;
  readonly #nodes: ResidentArray;
  readonly #weights: Inputs[string];
  readonly #sensitivities: Inputs[string];

  constructor(client: Client, nodes: LocalInput, { weights, sensitivities, ...fields }: PlanOptions) {
    const keep = (name: string, input?: ArrayInput): Inputs[string] =>
      !input || isStored(input) ? input : new ResidentArray(client, name, input);
    this.#client = client;
    this.#fields = fields;
    this.#nodes = new ResidentArray(client, 'nodes', nodes);
    this.#weights = keep('weights', weights);
    this.#sensitivities = keep('sensitivities', sensitivities);
  }

  forward(coefficients: ArrayInput, call?: PlanCall): Promise<ArrayResult> {
    const inputs = { coefficients, sensitivities: this.#sensitivities };
    return this.#run({ ...this.#fields, operation: 'forward' }, inputs, call);
  }

  adjoint(samples: ArrayInput, { weights, sensitivities, ...call }: PlanCall & Encoding = {}): Promise<ArrayResult> {
    const sign = this.#fields.sign === 1 ? -1 : 1;
    const inputs = { samples, ...this.#encoding(weights, sensitivities) };
    return this.#run({ ...this.#fields, sign, operation: 'adjoint' }, inputs, call);
  }

  /** `adjoint` after `forward`, in one step. */
  normal(
    coefficients: ArrayInput,
    { weights, sensitivities, ...call }: PlanCall & Encoding = {},
  ): Promise<ArrayResult> {
    const { window, verify, ...fields } = this.#fields;
    return this.#run(
      { ...fields, operation: 'normal' },
      { coefficients, ...this.#encoding(weights, sensitivities) },
      call,
    );
  }

  density({ iterations, ...call }: PlanCall & { iterations?: number } = {}): Promise<ArrayResult> {
    const { tolerance, window, sign, modeOrder, method, verify, ...fields } = this.#fields;
    return this.#run({ ...fields, iterations, operation: 'density' }, {}, call);
  }

  inverse(samples: ArrayInput, options: PlanCall & Solver & Encoding = {}): Promise<ArrayResult> {
    const { weights, sensitivities, initial, prior, signal, onProgress, out, ...solver } = options;
    const { window, verify, ...fields } = this.#fields;
    const inputs = { samples, initial, prior, ...this.#encoding(weights, sensitivities) };
    return this.#run({ ...fields, ...solver, operation: 'inverse' }, inputs, { signal, onProgress, out });
  }

  /** The nodes as they are stored. */
  nodes(): Promise<StoredArray> {
    return this.#nodes.stored();
  }

  /** Frees its arrays on the server, which otherwise happens when the plan is collected or the program ends. */
  async close(): Promise<void> {
    for (const array of [this.#nodes, this.#weights, this.#sensitivities]) {
      if (array instanceof ResidentArray) await array.release();
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #encoding(weights = this.#weights, sensitivities = this.#sensitivities): Inputs {
    return { weights, sensitivities };
  }

  /** `renewed` names the inputs that this call has already sent again, which it does only once for each. */
  async #run(
    request: JobRequest<'forward' | 'adjoint' | 'normal' | 'density' | 'inverse'>,
    given: Inputs,
    call?: PlanCall,
    renewed: string[] = [],
  ): Promise<ArrayResult> {
    const inputs: Record<string, ArrayInput | undefined> = {};
    const forgetters = new Map<string, () => void>();
    for (const [name, input] of Object.entries<Inputs[string]>({ ...given, nodes: this.#nodes })) {
      if (input instanceof ResidentArray) {
        const stored = input.stored();
        forgetters.set(`inputs.${name}`, () => input.forget(stored));
        inputs[name] = await stored;
      } else inputs[name] = input;
    }
    try {
      return await this.#client.run({ ...request, inputs }, { ...call, keep: false });
    } catch (error) {
      const field = (error instanceof ApiError && error.code === 'array_not_found' && error.problem.field) || '';
      const forget = forgetters.get(field);
      if (!forget || renewed.includes(field)) throw error;
      forget();
      return this.#run(request, given, call, [...renewed, field]);
    }
  }
}
