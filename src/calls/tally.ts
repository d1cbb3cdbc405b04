/** A worker's counts of its calls. They reach the API's metrics with its heartbeat, so that a call writes nothing. */
import type { Timings } from '../spec/resources.js';

/** The upper bounds of the histograms of steps, for jobs and calls alike. */
export const bucketSeconds = [1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000];

export interface StepTally {
  seconds: number;
  /** For each bound, the calls above the bound before and not above this one; and last, those above all. */
  counts: number[];
}

/** By operation, since the worker started. */
export type Tally = Record<
  string,
  {
    /** By error code, and under `completed`. */
    ended: Record<string, number>;
    steps: Record<string, StepTally>;
  }
>;

export function countCall(tally: Tally, operation: string, outcome: string, timings: Timings = {}): void {
  tally[operation] ??= { ended: {}, steps: {} };
  const { ended, steps } = tally[operation];
  ended[outcome] = (ended[outcome] ?? 0) + 1;
  for (const [step, ms] of Object.entries(timings)) {
    steps[step] ??= { seconds: 0, counts: Array(bucketSeconds.length + 1).fill(0) };
    steps[step].seconds += ms / 1000;
    steps[step].counts[bucketSeconds.findLastIndex((bound) => bound < ms / 1000) + 1]++;
  }
}
