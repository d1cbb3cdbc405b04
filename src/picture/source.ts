/** How a figure gets at a job's arrays, and which part of them it shows. */
import { fieldError } from '../spec/errors.js';

/** Visits a run of an array's elements in order: magnitudes if they are complex, else values. */
export type Scan = (
  array: { id: string },
  start: number,
  count: number,
  visit: (value: number, index: number) => void,
) => Promise<void>;

export interface Grid {
  start: number;
  step: number;
  count: number;
}

/** Where one curve's points lie in a periodogram's inputs. */
export interface Rows {
  first: number;
  count: number;
}

export interface Source {
  scan: Scan;
  /** A curve's id, if the job has ids. */
  idOf(curve: number): Promise<string | undefined>;
  /** Computes one curve's spectrum anew, and visits its powers. False if no worker can do that now. */
  spectrum(rows: Rows, visitorOf: (grid: Grid) => (power: number, index: number) => void): Promise<boolean>;
}

export interface Part {
  /** A curve, or an item of a batch. */
  item?: number;
  /** A place on a volume's first axis. */
  slice?: number;
}

export async function readRun(scan: Scan, array: { id: string }, start: number, count: number): Promise<number[]> {
  const values: number[] = [];
  await scan(array, start, count, (value) => values.push(value));
  return values;
}

/** Checks that there is such a part, and gives its words for a title. The only one of its kind needs none. */
export function placeAmong(field: keyof Part, index: number, count: number, noun: string = field): string[] {
  if (index < count) return count > 1 ? [`${noun} ${index} of 0–${count - 1}`] : [];
  const expected = count === 1 ? `0, since there is one ${noun}` : `0 to ${count - 1}, one for each ${noun}`;
  throw fieldError('invalid_spec', field, `expected ${expected}, got ${index}`);
}
