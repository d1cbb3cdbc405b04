/** Whether the workers that we know of could run a job. */
import type { Fleet } from '../queue/fleet.js';
import { couldServe, laneOf, mostBytesIn } from '../queue/routing.js';
import { fieldError } from '../spec/errors.js';
import { type JobDefaults, type JobPlan, standardDefaults } from '../spec/operation.js';
import type { JobSpec } from '../spec/spec.js';

/** The defaults under which the most jobs pass. The worker checks again with its own. */
export function lenientDefaults({ workers }: Fleet): JobDefaults {
  const double = workers.some(({ settings }) => settings.CUNFFT_DOUBLE_PRECISION === true);
  return { ...standardDefaults, CUNFFT_DOUBLE_PRECISION: double || null };
}

export function checkRunnable(
  spec: Pick<JobSpec, 'backend'>,
  { leastMemory }: Partial<JobPlan>,
  { knownPools }: Fleet,
): void {
  // With no worker known yet a job waits for one, unless it would need a GPU that may not exist.
  if (knownPools.length === 0 && spec.backend !== 'cuda') return;
  const pools = knownPools.filter((pool) => couldServe(pool, laneOf(spec.backend)));
  if (pools.length === 0) {
    throw fieldError(
      'no_worker',
      'backend',
      `no ${spec.backend} worker has been up in the last hour; "auto" takes any worker`,
    );
  }
  const mostBytes = Math.max(...pools.map(mostBytesIn));
  if (leastMemory && leastMemory.bytes > mostBytes) {
    const detail = `the job needs over ${leastMemory.bytes} bytes of memory however it is split, and no worker has more than ${mostBytes}`;
    throw fieldError('out_of_memory', leastMemory.field, detail);
  }
}
