import type { Logger } from 'pino';
import type { Outcome } from '../queue/claims.js';
import type { Launch } from './addon-types.js';

/** One line for the end of an attempt, and one for each launch that PRINT_CONFIG reported. */
export function logOutcome(log: Logger, outcome: Outcome, milliseconds: boolean): void {
  if (outcome.kind === 'returned') return log.info({ lane: outcome.lane }, 'job returned to the queue');
  if (outcome.kind !== 'completed')
    return log.info({ error: outcome.error }, outcome.kind === 'retry' ? 'attempt failed' : 'job failed');
  const { settings, timings } = outcome.result;
  for (const launch of (settings?.launches ?? []) as Launch[]) log.info({ launch }, 'kernel launch');
  const [unit, scale] = milliseconds ? ['ms', 1] : ['s', 1000];
  const scaled = Object.entries(timings).map(([step, ms]) => [step, Number((ms / scale).toPrecision(4))]);
  log.info({ timings: Object.fromEntries(scaled), unit }, 'job completed');
}
