/** What `--suite calls` records. */
import { elementCount } from '../../src/spec/dtype.js';
import type { Timings } from '../../src/spec/resources.js';
import type { Case, Operation } from '../cases.js';

export const rivalNames = ['cufinufft', 'finufft'] as const;
export type RivalName = (typeof rivalNames)[number];

export const linkGigabits = { 'link-1g': 1, 'link-10g': 10 };
export type LinkName = keyof typeof linkGigabits;

/** What --filter selects. The first three are Python's plans, by the client's `calls`. */
export type FigureName = 'auto' | 'streams' | 'relay' | 'drop-in' | 'proxy' | 'typescript' | 'crowd' | LinkName;

export const crowdSize = 8;

/** One way to get a problem's result. It has `ms`, or else `failure` or `notRun`. */
export interface Side {
  ms?: number;
  runs?: number;
  /** The worst of any run. */
  error?: number;
  via?: string;
  /** The worker's, each step's median. */
  timings?: Timings;
  /** A rival's fastest, and each setting's ms or failure. */
  setting?: string;
  trials?: Record<string, number | string>;
  /** Of a crowd, whose `ms` is the time from one result to the next of any caller: that of one caller alone. */
  aloneMs?: number;
  /** Each caller's rate over the callers' mean. */
  shares?: number[];
  failure?: string;
  /** Why this machine cannot measure it. */
  notRun?: string;
}

export interface CallTiming {
  problem: Case;
  operation: Operation;
  sides: Partial<Record<FigureName | RivalName, Side>>;
}

/** A figure beside its target. Without a value, `note` says why. */
export interface Verdict {
  name: string;
  value?: number;
  unit: '×' | ' ms';
  bound: 'at least' | 'at most';
  target: number;
  note?: string;
}

export interface CallRun {
  /** With their versions. */
  rivals: string[];
  timings: CallTiming[];
  verdicts: Verdict[];
}

/** The input and the output together. */
export function movedBytes({ batch, nodes, modes, precision }: Case): number {
  return batch * (nodes + elementCount(modes)) * (precision === 'single' ? 8 : 16);
}

/** The kernels alone. The copies to and from the card count as the call's own cost. */
export function computeMs({ timings = {} }: Side = {}): number {
  return (timings.rollOff ?? 0) + (timings.fft ?? 0) + (timings.convolution ?? 0);
}

/** The sides that failed, and ours that missed the tolerance. */
export function faultsOf({ problem, sides }: CallTiming): { name: string; fault: string; isOurs: boolean }[] {
  return Object.entries(sides).flatMap(([name, { failure, error = 0 }]) => {
    const isOurs = !rivalNames.includes(name as RivalName);
    const fault = failure ?? (isOurs && !(error <= problem.tolerance) ? `error ${error}` : undefined);
    return fault === undefined ? [] : { name, fault, isOurs };
  });
}

export function isWronglyCalled(timing: CallTiming): boolean {
  return faultsOf(timing).some(({ isOurs }) => isOurs);
}
