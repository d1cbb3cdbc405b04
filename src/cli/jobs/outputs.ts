/** A result's files. */
import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import type { ArrayValues } from '../../arrays/values.js';
import type { NdArray } from '../../client/arrays.js';
import { csvLines } from '../../files/csv.js';
import { elementCount } from '../../spec/dtype.js';
import type { ArrayReference, Job } from '../../spec/resources.js';
import { UsageError } from './exit.js';
import type { Session } from './session.js';

export const formats = ['npy', 'csv', 'json'];
const valuesPerWrite = 2 ** 14;

const formatOf = (path: string): string => extname(path).slice(1).toLowerCase();

/** Before the job runs, so that its work is not lost for want of a place to put it. */
export function checkTarget(flag: string, path: string | undefined, allowed: string[]): void {
  if (path === undefined) return;
  if (!allowed.includes(formatOf(path))) {
    throw new UsageError(`${flag}: expected a name that ends in .${allowed.join(' or .')}, got "${path}"`);
  }
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch {
    throw new UsageError(`${flag}: the folder ${dirname(path)} is missing or cannot be written`);
  }
}

/** An earlier file stays as it was unless the new one is whole. */
export async function replaceFile(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = join(dirname(target), `.nfft-${randomUUID()}`);
  try {
    await write(draft);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}

function valuesOf({ shape, data, complex }: NdArray): ArrayValues {
  if (!complex) return { shape, real: data };
  const part = (offset: number): Float64Array =>
    new Float64Array(elementCount(shape)).map((_, at) => data[2 * at + offset]);
  return { shape, real: part(0), imag: part(1) };
}

/** The API's JSON form, in pieces, since a string's length is limited. */
function* jsonPieces(values: ArrayValues, dtype: string): Iterable<string> {
  yield `{"shape":${JSON.stringify(values.shape)},"dtype":"${dtype}"`;
  for (const name of ['real', 'imag'] as const) {
    const list = values[name];
    if (!list) continue;
    yield `,"${name}":[`;
    for (let at = 0; at < list.length; at++) yield (at > 0 ? ',' : '') + JSON.stringify(list[at]);
    yield ']';
  }
  yield '}\n';
}

/** Each peak as [curve, frequency, period, power]. */
export function peakRows({ shape: [, count], data }: NdArray): number[][] {
  const rows = Array.from({ length: data.length / 2 }, (_, at) => [
    Math.floor(at / count),
    data[2 * at],
    1 / data[2 * at],
    data[2 * at + 1],
  ]);
  return rows.filter(([, frequency]) => !Number.isNaN(frequency));
}

export const peakColumns = ['curve', 'frequency', 'period', 'power'];

function* spectrumLines({ shape: [curves, count], data }: NdArray, { report }: Job): Iterable<string> {
  const { start = 0, step = 0 } = report.frequencies ?? {};
  const each = <Cell>(cell: (curve: number) => Cell): Cell[] =>
    Array.from({ length: curves }, (_, curve) => cell(curve));
  yield `frequency,${each((curve) => (curves > 1 ? `power${curve}` : 'power')).join()}\n`;
  for (let at = 0; at < count; at++) yield `${start + at * step},${each((curve) => data[curve * count + at]).join()}\n`;
}

function* joined(pieces: Iterable<string>): Iterable<string> {
  let held: string[] = [];
  for (const piece of pieces) {
    if (held.push(piece) < valuesPerWrite) continue;
    yield held.join('');
    held = [];
  }
  yield held.join('');
}

function textOf(array: NdArray, output: ArrayReference, job: Job, format: string): Iterable<string> {
  if (format === 'json') return jsonPieces(valuesOf(array), output.dtype);
  if (output === job.outputs.peaks) return [peakColumns, ...peakRows(array)].map((row) => `${row.join()}\n`);
  return output === job.outputs.power ? spectrumLines(array, job) : csvLines(valuesOf(array));
}

/** In the format that the path's ending names. */
export function writeOutput(session: Session, job: Job, output: ArrayReference, path: string): Promise<void> {
  const format = formatOf(path);
  return replaceFile(path, async (draft) => {
    if (format === 'npy') return session.client.save(output, draft, session);
    await writeFile(draft, joined(textOf(await session.client.download(output, session), output, job, format)));
  });
}
