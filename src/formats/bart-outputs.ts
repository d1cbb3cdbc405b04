/** A result as BART's files: the reverse of `bart-inputs.ts`. */
import { dtypeOf, elementCount } from '../spec/dtype.js';
import type { Job } from '../spec/resources.js';
import type { BartScan } from './bart-scan.js';
import { cflHeader, dimension, padded } from './cfl.js';
import { blocksOf, type Floats, type NpyFile, transposed } from './floats.js';
import { itemAxes } from './items.js';

/** Whether the last of the leading axes is the coils. Where nothing tells, it is taken to be. */
function endsInCoils(job: Job, output: string, leading: number[], scan: BartScan | undefined): boolean {
  if (leading.length <= (job.settings?.perItem ? 1 : 0)) return false;
  if ('sensitivities' in (job.spec.inputs ?? {})) return output === 'samples';
  return !scan || scan.coils > 1 || elementCount(scan.frames) === 1;
}

/** Dimensions 3 to 15. Frames return to where the inputs had them, and are otherwise time. */
function outerSizes(job: Job, output: string, leading: number[], scan: BartScan | undefined): number[] {
  const coils = endsInCoils(job, output, leading, scan) ? (leading.at(-1) ?? 1) : 1;
  const count = elementCount(leading) / coils;
  const inTime = [...padded([], dimension.time - dimension.frames), count];
  return [coils, 1, ...(scan && elementCount(scan.frames) === count ? scan.frames : inTime)];
}

function asComplex(reals: Floats): Float32Array {
  return new Float32Array(2 * reals.length).map((_, at) => (at % 2 === 0 ? reals[at / 2] : 0));
}

/** `scan` is what the job's inputs were, if they were BART's. */
export function cflOf(
  file: NpyFile,
  job: Job,
  output: string,
  scan?: BartScan,
): { hdr: string; cfl: AsyncIterable<Floats> } {
  const isImage = output === 'coefficients';
  const inner = itemAxes(job, output);
  const space = isImage ? padded(inner, 3) : [1, inner.at(-1) ?? 1, elementCount(inner.slice(0, -1))];
  const leading = file.shape.slice(0, file.shape.length - inner.length);
  async function* cfl(): AsyncIterable<Floats> {
    for await (const block of blocksOf(file, 0, elementCount(file.shape), isImage ? elementCount(space) : undefined)) {
      if (isImage) yield transposed(block, space);
      else yield dtypeOf(file.descr).complex ? new Float32Array(block) : asComplex(block);
    }
  }
  return { hdr: cflHeader([...space, ...outerSizes(job, output, leading, scan)]), cfl: cfl() };
}
