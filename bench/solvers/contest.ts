/** What a solver's benchmark is made of. Files hold bare little-endian values. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileSink, FileSource } from '../../src/spec/request.js';
import type { BenchmarkResult, Engine } from '../../src/workers/addon-types.js';
import type { Generator } from '../generate.js';
import type { Options } from '../options.js';

export interface Workshop {
  engine: Engine;
  options: Options;
  generator: Generator;
  folder: string;
}

/** Complex values alternate their parts. */
export type Values = Float32Array | Float64Array;

export interface Entry {
  ours: BenchmarkResult;
  result: Values;
  errorOf: (result: Values) => number;
  /** The same job as a spec, with its inputs still in files. */
  job: { inputs: Record<string, FileSource> } & Record<string, unknown>;
  /** Runs our job once more, on another engine. */
  again: (engine: Engine) => ReturnType<Engine['run']>;
  /** The arguments of the function in peer/solvers.py that has the operation's name. */
  forRival: object;
}

export interface SolverContest {
  name: string;
  operation: 'type3' | 'inverse' | 'periodogram';
  /** The error past which our result counts as wrong. */
  bound: number;
  enter(workshop: Workshop): Promise<Entry>;
}

export function arrayAt(path: string, descr: string, shape: number[], offset = 0): FileSource {
  return { path, descr, shape, offset, fortranOrder: false };
}

export function emptyFile({ folder }: Workshop, name: string): FileSink {
  const path = join(folder, name);
  writeFileSync(path, '');
  return { path, offset: 0 };
}

export function writeArray({ folder }: Workshop, name: string, values: Float32Array | Float64Array): FileSource {
  const path = join(folder, name);
  writeFileSync(path, values);
  return arrayAt(path, `<f${values.BYTES_PER_ELEMENT}`, [values.length]);
}

export function relativeDifference(result: Values, reference: Values): number {
  let [error, norm] = [0, 0];
  for (let at = 0; at < reference.length; at++) {
    error += (result[at] - reference[at]) ** 2;
    norm += reference[at] ** 2;
  }
  return Math.sqrt(error / norm);
}

/** A copy, since a small file's bytes may lie anywhere in a shared buffer. */
export function bytesOf({ path }: FileSink): ArrayBuffer {
  return new Uint8Array(readFileSync(path)).buffer;
}
