/** Runs a spec of any operation on an engine, planned and staged as a worker does. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { decodeNpy } from '../../src/arrays/values.js';
import { dataBytes } from '../../src/spec/dtype.js';
import { defaultLimits } from '../../src/spec/limits.js';
import { standardDefaults } from '../../src/spec/operation.js';
import type { FileSink, FileSource } from '../../src/spec/request.js';
import type { EngineRequest } from '../../src/spec/spec.js';
import { parseSpec, planJob } from '../../src/spec/spec.js';
import type { Engine } from '../../src/workers/addon-types.js';
import { encode } from './encode.js';
import type { Values } from './problems.js';

/** An `id` lets the engine keep an array, as it may a stored one. */
export type Arrays = Record<string, (Values & { id?: string }) | undefined>;

export async function solve(
  engine: Engine,
  spec: object,
  arrays: Arrays,
  onProgress?: (done: number, total: number) => void,
) {
  const folder = mkdtempSync(join(tmpdir(), 'nfft-solver-'));
  try {
    const inputs: Record<string, FileSource> = {};
    for (const [name, values] of Object.entries(arrays)) {
      if (!values) continue;
      const { file, layout } = encode(values);
      inputs[name] = { path: join(folder, `in-${name}`), id: values.id, ...layout };
      writeFileSync(inputs[name].path, file);
    }
    const plan = planJob(parseSpec(spec), inputs, standardDefaults, defaultLimits);
    const files: Record<string, FileSink> = {};
    for (const [name, layout] of Object.entries(plan.outputs)) {
      const header = encodeNpyHeader({ ...layout, fortranOrder: false });
      files[name] = { path: join(folder, name), offset: header.length };
      writeFileSync(files[name].path, header);
    }
    const result = await engine.run({ ...plan.request, inputs, outputs: files } as EngineRequest, onProgress);
    const outputs: Record<string, Values> = {};
    for (const [name, { path }] of Object.entries(files)) outputs[name] = decodeNpy(readFileSync(path));
    return { ...result, outputs };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The same from memory to memory. Each array lies at an odd address, with other bytes around it. */
export async function solveInMemory(engine: Engine, spec: object, arrays: Record<string, Values>) {
  const placed = (file: Buffer) => Buffer.concat([Buffer.alloc(3, 0xff), file, Buffer.alloc(3, 0xff)]).subarray(3, -3);
  const inputs = mapEntries(arrays, (values) => {
    const { file, layout } = encode(values);
    return { memory: placed(file), ...layout };
  });
  const plan = planJob(parseSpec(spec), inputs, standardDefaults, defaultLimits);
  const sinks = mapEntries(plan.outputs, (layout) => {
    const header = encodeNpyHeader({ ...layout, fortranOrder: false });
    return { memory: placed(Buffer.concat([header, Buffer.alloc(dataBytes(layout))])), offset: header.length };
  });
  const result = await engine.run({ ...plan.request, inputs, outputs: sinks } as EngineRequest);
  return { ...result, outputs: mapEntries(sinks, ({ memory }) => decodeNpy(memory)) };
}

function mapEntries<From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));
}

export const line = (values: ArrayLike<number>): Values => ({
  shape: [values.length],
  real: Float64Array.from(values),
});

/** The double times 2^bits, exactly unless it is tiny. */
export function toFixed(value: number, bits: bigint): bigint {
  let shift = 0n;
  for (; !Number.isInteger(value); shift += 32n) value *= 2 ** 32;
  return (BigInt(value) << bits) >> shift;
}
