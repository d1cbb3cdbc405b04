/** Plans a submission's jobs, to refuse at once what could not run. */

import { layoutOf } from '../arrays/values.js';
import { findArrays } from '../queue/arrays.js';
import { type Fleet, readFleet } from '../queue/fleet.js';
import type { Ledger } from '../queue/ledger.js';
import type { ArrayLayout } from '../spec/dtype.js';
import { arrayNotFound, fieldError, inside } from '../spec/errors.js';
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

function storedIds({ specs }: Proposal): string[] {
  return specs.flatMap(inputsOf).flatMap(([, input]) => ('id' in input ? [input.id] : []));
}

function layoutsOf(
  spec: JobSpec,
  uploads: Proposal['uploads'],
  stored: Map<string, ArrayLayout>,
): Record<string, ArrayLayout> {
  const layouts = { ...uploads };
  for (const [name, input] of inputsOf(spec)) {
    const field = `inputs.${name}`;
    if (name in uploads) throw fieldError('invalid_spec', field, 'expected it in the spec or as a file part, got both');
    if ('real' in input) {
      layouts[name] = layoutOf(input);
      continue;
    }
    const array = stored.get(input.id);
    if (!array) throw arrayNotFound(name, input.id);
    layouts[name] = array;
  }
  return layouts;
}

export function planJobs(ledger: Ledger, proposal: Proposal, limits: Limits): Promise<JobPlan[]> {
  return planWithFleet(ledger, proposal, limits, readFleet(ledger));
}

/** Asks Redis only for the stored inputs. */
export async function planWithFleet(
  ledger: Ledger,
  proposal: Proposal,
  limits: Limits,
  knownFleet: Promise<Fleet>,
): Promise<JobPlan[]> {
  const { caller, specs, uploads, batchId } = proposal;
  const [stored, fleet] = await Promise.all([findArrays(ledger, caller.owner, storedIds(proposal)), knownFleet]);
  const defaults = lenientDefaults(fleet);
  return specs.map((spec, index) => {
    try {
      const plan = planJob(spec, layoutsOf(spec, uploads, stored), defaults, limits);
      checkRunnable(spec, plan, fleet);
      return plan;
    } catch (error) {
      throw batchId ? inside(`jobs[${index}]`, error) : error;
    }
  });
}
