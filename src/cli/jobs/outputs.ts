/** A result's files. */
import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import type { ArrayValues } from '../../arrays/values.js';
import type { NdArray } from '../../client/arrays.js';
import { csvLines } from '../../files/csv.js';
import type { SkyPosition } from '../../formats/angles.js';
import { cflOf } from '../../formats/bart-outputs.js';
import type { BartScan } from '../../formats/bart-scan.js';
import { pairOf } from '../../formats/cfl.js';
import { fitsImage } from '../../formats/fits-image.js';
import { type NpyFile, openNpy } from '../../formats/floats.js';
import { periodogramCsv } from '../../formats/periodogram-csv.js';
import { elementCount } from '../../spec/dtype.js';
import type { Job } from '../../spec/resources.js';
import { bartOperations } from './bart.js';
import { UsageError } from './exit.js';
import type { Session } from './session.js';

/** Where a result goes, and what its format needs that the service does not know. */
export interface Target {
  path: string;
  scan?: BartScan | undefined;
  phaseCenter?: SkyPosition | undefined;
}

const arrayFormats = ['npy', 'csv', 'json'];
export const formats = [...arrayFormats, 'cfl', 'fits'];
const valuesPerWrite = 2 ** 14;

export const formatOf = (path: string): string => extname(path).slice(1).toLowerCase();

export function formatsOf(operation: string): string[] {
  if (operation === 'image') return [...arrayFormats, 'fits'];
  return bartOperations.includes(operation) ? [...arrayFormats, 'cfl'] : arrayFormats;
}

export const listEndings = (allowed: string[]): string =>
  new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(allowed.map((format) => `.${format}`));

/** Before the job runs, so that its work is not lost for want of a place to put it. */
export function checkTarget(flag: string, path: string | undefined, allowed: string[]): void {
  if (path === undefined) return;
  if (!allowed.includes(formatOf(path))) {
    throw new UsageError(`${flag}: expected a name that ends in ${listEndings(allowed)}, got "${path}"`);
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

export function valuesOf({ shape, data, complex }: NdArray): ArrayValues {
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

function* joined(pieces: Iterable<string>): Iterable<string> {
  let held: string[] = [];
  for (const piece of pieces) {
    if (held.push(piece) < valuesPerWrite) continue;
    yield held.join('');
    held = [];
  }
  yield held.join('');
}

async function textOf(
  session: Session,
  { outputs, report }: Job,
  output: string,
  format: string,
): Promise<Iterable<string>> {
  const values = valuesOf(await session.client.download(outputs[output], session));
  if (format === 'json') return jsonPieces(values, outputs[output].dtype);
  return report.frequencies ? periodogramCsv(values, { output, frequencies: report.frequencies }) : csvLines(values);
}

/** By way of the disk, so that a result of any size is converted a block at a time. */
async function withDownload(
  session: Session,
  array: { id: string },
  use: (file: NpyFile) => Promise<void>,
): Promise<void> {
  const path = join(await session.scratch(), randomUUID());
  await session.client.save(array, path, session);
  await use(await openNpy(path));
  await rm(path);
}

/** In the format that the path's ending names. */
export function writeOutput(
  session: Session,
  job: Job,
  output: string,
  { path, scan, phaseCenter }: Target,
): Promise<void> {
  const { client, signal } = session;
  const array = job.outputs[output];
  const format = formatOf(path);
  return replaceFile(format === 'cfl' ? pairOf(path).cfl : path, async (draft) => {
    switch (format) {
      case 'npy':
        return client.save(array, draft, session);
      case 'fits':
        return withDownload(session, array, (file) => writeFile(draft, fitsImage(file, job, phaseCenter), { signal }));
      case 'cfl':
        return withDownload(session, array, async (file) => {
          const { cfl, hdr } = cflOf(file, job, output, scan);
          await writeFile(draft, cfl, { signal });
          await replaceFile(pairOf(path).hdr, (headerDraft) => writeFile(headerDraft, hdr));
        });
      default:
        return writeFile(draft, joined(await textOf(session, job, output, format)), { signal });
    }
  });
}
