/** What the benchmarks of the service are made of. */

import { encodeNpy } from '../../src/arrays/values.js';
import { elementCount } from '../../src/spec/dtype.js';
import type { StoredArray } from '../../src/spec/resources.js';
import type { Engine } from '../../src/workers/addon-types.js';
import type { Options } from '../options.js';
import { Random } from '../random.js';
import type { Reading } from '../results.js';
import { callJson } from './http.js';
import type { Servers } from './servers.js';

export interface Stage {
  servers: Servers;
  engine: Engine;
  options: Options;
}

export interface Figure {
  gpuOnly?: boolean;
  /** For --filter. */
  name: string;
  /** Starts what it needs, and returns what measures one round. */
  prepare(stage: Stage): Promise<() => Promise<Reading[]>>;
}

/** A count at the run's size. */
export function sized({ options }: Stage, count: number): number {
  return Math.ceil(count / options.serviceShrink);
}

/** Within ±0.5, so that it serves as nodes too. */
export function uniformValues(count: number): Float64Array {
  const random = new Random(1);
  return new Float64Array(count).map(() => random.uniform() - 0.5);
}

export function noiseFile(shape: number[], complex: boolean): Buffer {
  const real = uniformValues(elementCount(shape));
  return encodeNpy({ shape, real, ...(complex && { imag: real }) });
}

export async function store(url: string, file: Buffer): Promise<{ id: string }> {
  return { id: (await callJson<StoredArray>(`${url}/v1/arrays`, file)).id };
}

export async function storedAdjoint(url: string, modes: number[], count: number): Promise<object> {
  const inputs = {
    nodes: await store(url, noiseFile([count, modes.length], false)),
    samples: await store(url, noiseFile([count], true)),
  };
  return { operation: 'adjoint', modes, inputs };
}

/** An adjoint with 256 MiB in and 256 MiB out, and little to compute. */
export function largeAdjoint(stage: Stage): {
  spec: { modes: number[]; tolerance: number };
  nodes: Buffer;
  samples: Buffer;
} {
  const points = 2 ** 14;
  const spec = { operation: 'adjoint', modes: [points], tolerance: 0.1 };
  return { spec, nodes: noiseFile([points], false), samples: noiseFile([sized(stage, 2 ** 10), points], true) };
}
