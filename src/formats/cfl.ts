/** BART's pair of files: NAME.hdr gives 16 sizes, and NAME.cfl holds complex64 values, with dimension 0 fastest. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { elementCount } from '../spec/dtype.js';
import { ServiceError } from '../spec/errors.js';
import type { FloatFile } from './floats.js';

/** What BART keeps in some of its dimensions. We call all those from `frames` on the frames, whatever varies there. */
export const dimension = { coils: 3, maps: 4, frames: 5, time: 10, count: 16 };

export interface Cfl extends FloatFile {
  /** All 16. */
  sizes: number[];
}

const ending = /\.(cfl|hdr)$/i;

/** The two paths, given either of them or their common stem. */
export function pairOf(path: string): { cfl: string; hdr: string } {
  const stem = path.replace(ending, '');
  return { cfl: `${stem}.cfl`, hdr: `${stem}.hdr` };
}

/** BART's own commands name a pair without an ending. */
export function isCfl(path: string): boolean {
  return ending.test(path) || (!statSync(path, { throwIfNoEntry: false })?.isFile() && existsSync(pairOf(path).cfl));
}

export function padded(sizes: number[], length = dimension.count): number[] {
  return Array.from({ length }, (_, index) => sizes[index] ?? 1);
}

export function withoutLastOnes(sizes: number[]): number[] {
  return sizes.slice(0, Math.max(1, sizes.findLastIndex((size) => size !== 1) + 1));
}

export const formatSizes = (sizes: number[]): string => withoutLastOnes(sizes).join(' × ');

export function cflError(path: string, detail: string): ServiceError {
  return new ServiceError('invalid_array', `${basename(path)}: ${detail}`);
}

export function openCfl(path: string): Cfl {
  const { cfl, hdr } = pairOf(path);
  const missing = [cfl, hdr].find((each) => !existsSync(each));
  if (missing) throw cflError(path, `BART's arrays are a .cfl and a .hdr file, and there is no ${missing}`);
  const line = readFileSync(hdr, 'latin1').match(/^# Dimensions\s*\n *(\d[\d \t]*)\r?$/m)?.[1];
  const stated = line?.trim().split(/\s+/).map(Number);
  if (!stated || stated.includes(0) || withoutLastOnes(stated).length > dimension.count) {
    throw cflError(hdr, `expected BART's header: the line "# Dimensions", and then 1 to ${dimension.count} sizes`);
  }
  const [expected, { size }] = [8 * elementCount(stated), statSync(cfl)];
  if (size !== expected) {
    throw cflError(
      cfl,
      `expected ${expected} bytes for its header's ${formatSizes(stated)} complex numbers, got ${size}`,
    );
  }
  return { path: cfl, descr: '<c8', offset: 0, sizes: padded(stated) };
}

export function cflHeader(sizes: number[]): string {
  return `# Dimensions\n${padded(sizes).join(' ')} \n`;
}
