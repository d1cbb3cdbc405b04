/** The time that a device needs just to move a plan's bytes, or just to do its arithmetic, whichever is longer. */

import type { Precision } from '../src/spec/accuracy.js';
import { elementCount } from '../src/spec/dtype.js';
import type { PlanSettings } from '../src/workers/addon-types.js';
import type { Case } from './cases.js';

export interface Peak {
  gigabytesPerSecond: number;
  gigaflops: number;
}

/** From the data sheets of the SXM cards, where FP64 on tensor cores is as fast as FP32. */
const knownPeaks: Record<string, Peak> = {
  'NVIDIA H100 80GB HBM3': { gigabytesPerSecond: 3350, gigaflops: 67_000 },
  'NVIDIA H200': { gigabytesPerSecond: 4800, gigaflops: 67_000 },
};

/** A smaller grid may never leave the cache. */
const cacheBytes = 64 * 2 ** 20;

const realBytes = (precision: Precision): number => (precision === 'single' ? 4 : 8);

export function peakOf(deviceName: string): Peak | undefined {
  return knownPeaks[deviceName];
}

/**
 * Bytes: the nodes, the input and the output once, and a large grid once each way. Operations: a real times complex
 * multiply-add for each cell of each window, and 5 n log₂ n for an FFT of the modes alone.
 */
export function floorMs(problem: Case, { window, grid, arithmetic }: PlanSettings, peak: Peak): number | undefined {
  if (!window || !grid) return undefined;
  const { nodes, batch } = problem;
  const modes = elementCount(problem.modes);
  const dimensions = problem.modes.length;
  const gridBytes = 2 * realBytes(arithmetic) * elementCount(grid);
  const arrayBytes = realBytes(problem.precision) * (nodes * dimensions + 2 * batch * (nodes + modes));
  const bytes = arrayBytes + (gridBytes > cacheBytes ? 2 * batch * gridBytes : 0);
  const operations = batch * (4 * nodes * window.width ** dimensions + 5 * modes * Math.log2(modes));
  return Math.max(bytes / peak.gigabytesPerSecond, operations / peak.gigaflops) / 1e6;
}
