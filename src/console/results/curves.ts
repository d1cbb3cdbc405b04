/** The numbers behind one curve of a periodogram: its points, its peaks and its spectra. */
import type { ArrayJson, Job } from '../../spec/resources.js';
import type { Grid } from '../arrays/reduce.js';
import { type Block, blockLength, collect, run, storedLength, storedValues, type Values } from '../arrays/values.js';
import { post } from '../service/api.js';
import type { Line } from './line.js';

const goldenRatio = (1 + Math.sqrt(5)) / 2;
const columnNames = ['times', 'values', 'errors', 'bands'] as const;
type Columns = Partial<Record<(typeof columnNames)[number], Float64Array>>;

/** An accepted job names all its inputs by id. */
const inputsOf = ({ spec }: Job): Record<string, { id: string }> => spec.inputs as Record<string, { id: string }>;

/** A curve's points, of which at most `most` are read, from all along it. */
export async function readCurve(
  job: Job,
  curve: number,
  most = Infinity,
): Promise<{ columns: Columns; total: number }> {
  const inputs = inputsOf(job);
  const [start, end] = inputs.offsets
    ? await collect(run(storedValues(inputs.offsets), curve, 2))
    : [0, await storedLength(inputs.times)];
  const total = end - start;
  const count = Math.min(total, most);
  // Rows that are equally far apart could keep step with the period, and show only a few of its phases.
  const offsetOf = (index: number): number => (count < total ? (index * goldenRatio) % 1 : 0);
  const positionOf = (index: number): number => start + Math.floor(((index + offsetOf(index)) * total) / count);
  const columns: Columns = {};
  for (const name of columnNames) {
    if (inputs[name]) columns[name] = await collect({ values: storedValues(inputs[name]), count, positionOf });
  }
  return { columns, total };
}

export interface Peak {
  frequency: number;
  power: number;
}

export interface Findings {
  peaks: Peak[];
  /** Refined. NaN if the curve failed. */
  period: number;
  power: number;
  falseAlarm?: number;
}

export async function readFindings({ outputs }: Job, curve: number): Promise<Findings> {
  const [, count] = outputs.peaks.shape;
  const pairs = await collect(run(storedValues(outputs.peaks), 2 * count * curve, 2 * count));
  const peaks = Array.from({ length: count }, (_, peak) => ({
    frequency: pairs[2 * peak],
    power: pairs[2 * peak + 1],
  }));
  // A job that an earlier release ran has only peaks.
  const [period, power, falseAlarm] = outputs.periods
    ? await collect(run(storedValues(outputs.periods), 4 * curve, 3))
    : [1 / pairs[0], pairs[1]];
  return { peaks: peaks.filter(({ frequency }) => !Number.isNaN(frequency)), period, power, falseAlarm };
}

/** Has the service work out one curve's spectrum again, by calls, which store nothing. */
function recomputed(job: Job, curve: number, { start, step, count }: Grid): Values {
  const load = async (index: number): Promise<Block> => {
    const first = index * blockLength;
    const { deadlineMs, ...spec } = job.spec;
    const frequencies = { start: start + first * step, step, count: Math.min(blockLength, count - first) };
    const inputs = inputsOf(job).offsets ? await inline(job, curve) : spec.inputs;
    const call = { ...spec, inputs, frequencies, power: true, windowFunction: false, peaks: 0 };
    const { outputs } = await post<{ outputs: { power: ArrayJson } }>('v1/calls', call);
    return { real: outputs.power.real.map((power) => power ?? Number.NaN) };
  };
  return { id: `${job.id} ${curve}`, load };
}

async function inline(job: Job, curve: number): Promise<object> {
  const { columns, total } = await readCurve(job, curve);
  return Object.fromEntries(Object.entries(columns).map(([name, real]) => [name, { shape: [total], real: [...real] }]));
}

const mostRecomputed = 2 ** 23;

/** A curve's row of the output `power` or `windowFunction`. */
export function spectrumOf(job: Job, curve: number, output: 'power' | 'windowFunction'): Line | undefined {
  const [grid, stored] = [job.report.frequencies, job.outputs[output]];
  if (!grid) return undefined;
  if (stored) return { values: storedValues(stored), grid, positionOf: (index) => curve * grid.count + index };
  if (output !== 'power' || grid.count > mostRecomputed) return undefined;
  return { values: recomputed(job, curve, grid), grid, positionOf: (index) => index };
}

/** The words for a job's periods and frequencies, with their units where the times have one. */
export function unitsOf(job: Job): { time: string; period: string; frequency: string } {
  const time = job.inputs?.times?.unit ?? '';
  const [period, frequency] = time ? [time, `1/${time}`] : ['unit of the times', 'cycles per unit of time'];
  return { time, period: `period (${period})`, frequency: `frequency (${frequency})` };
}
