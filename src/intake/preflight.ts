/** Plans a submission's jobs, to refuse at once what could not run. */
import { LRUCache } from 'lru-cache';
import type { ArrayLayout } from '../arrays/dtype.js';
import { layoutOf } from '../arrays/values.js';
import { findArrays } from '../queue/arrays.js';
import { type Fleet, readFleet } from '../queue/fleet.js';
import type { Ledger } from '../queue/ledger.js';
import { fieldError, inside, quote } from '../spec/errors.js';
import type { Limits } from '../spec/limits.js';
import type { JobPlan } from '../spec/operation.js';
import { inputsOf, type JobSpec, planJob } from '../spec/spec.js';
import { checkRunnable, lenientDefaults } from './admission.js';

export interface Proposal {
  caller: { owner: string };
  specs: JobSpec[];
  uploads: Record<string, ArrayLayout>;
  batchId?: string;
}

type Stored = Map<string, ArrayLayout | undefined>;

const fleetFreshMs = 1000;

function storedIds({ specs }: Proposal): string[] {
  return specs.flatMap(inputsOf).flatMap(([, input]) => ('id' in input ? [input.id] : []));
}

function layoutsOf(spec: JobSpec, uploads: Proposal['uploads'], stored: Stored): Record<string, ArrayLayout> {
  const layouts = { ...uploads };
  for (const [name, input] of inputsOf(spec)) {
    const field = `inputs.${name}`;
    if (name in uploads) throw fieldError('invalid_spec', field, 'expected it in the spec or as a file part, got both');
    if ('real' in input) {
      layouts[name] = layoutOf(input);
      continue;
    }
    const array = stored.get(input.id);
    if (!array) throw fieldError('array_not_found', field, `there is no array ${quote(input.id)}; it may have expired`);
    layouts[name] = array;
  }
  return layouts;
}

export class Preflight {
  readonly #limits: Limits;
  readonly #ledger: Ledger;
  /** By owner and id. An array never changes, and the ledger refuses a job whose array has gone. */
  readonly #layouts = new LRUCache<string, ArrayLayout>({ max: 10_000 });
  #fleet: { value: Fleet; readAt: number } | undefined;

  constructor(limits: Limits, ledger: Ledger) {
    this.#limits = limits;
    this.#ledger = ledger;
  }

  /** As of the last plan. */
  get livePools(): string[] {
    return this.#fleet?.value.livePools ?? [];
  }

  /** Plans on what it remembers, if that is enough to accept the jobs. */
  async plan(proposal: Proposal): Promise<JobPlan[]> {
    const [stored, fleet] = await Promise.all([
      this.#recallLayouts(proposal) ?? this.#readLayouts(proposal),
      this.#recallFleet() ?? this.#readFleet(),
    ]);
    try {
      return this.#planAll(proposal, stored, fleet);
    } catch {
      // The worker that could run it may have come up within the last second.
      return this.planAfresh(proposal);
    }
  }

  async planAfresh(proposal: Proposal): Promise<JobPlan[]> {
    const [stored, fleet] = await Promise.all([this.#readLayouts(proposal), this.#readFleet()]);
    return this.#planAll(proposal, stored, fleet);
  }

  #recallLayouts(proposal: Proposal): Stored | undefined {
    const { owner } = proposal.caller;
    const stored: Stored = new Map(storedIds(proposal).map((id) => [id, this.#layouts.get(`${owner} ${id}`)]));
    return [...stored.values()].includes(undefined) ? undefined : stored;
  }

  async #readLayouts(proposal: Proposal): Promise<Stored> {
    const { owner } = proposal.caller;
    const ids = storedIds(proposal);
    const stored = await findArrays(this.#ledger, owner, ids);
    // Setting undefined forgets an array.
    for (const id of ids) this.#layouts.set(`${owner} ${id}`, stored.get(id));
    return stored;
  }

  #recallFleet(): Fleet | undefined {
    const last = this.#fleet;
    return last?.value.workers.length && performance.now() - last.readAt < fleetFreshMs ? last.value : undefined;
  }

  async #readFleet(): Promise<Fleet> {
    const value = await readFleet(this.#ledger);
    this.#fleet = { value, readAt: performance.now() };
    return value;
  }

  #planAll({ specs, uploads, batchId }: Proposal, stored: Stored, fleet: Fleet): JobPlan[] {
    const defaults = lenientDefaults(fleet);
    return specs.map((spec, index) => {
      try {
        const plan = planJob(spec, layoutsOf(spec, uploads, stored), defaults, this.#limits);
        checkRunnable(spec, plan, fleet);
        return plan;
      } catch (error) {
        throw batchId ? inside(`jobs[${index}]`, error) : error;
      }
    });
  }
}
