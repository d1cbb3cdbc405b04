/** A plan of the TypeScript client, timed as bench/peer/calls.py times Python's. */
import { open } from 'node:fs/promises';
import type { Client } from '../../src/client/index.js';
import { elementCount } from '../../src/spec/dtype.js';
import { median } from '../timing.js';
import type { Load } from './caller.js';
import type { Side } from './results.js';

type Numbers = Float32Array | Float64Array;

/** V8 compiles in steps, so a loop takes longer to warm up than Python's. */
const warmUpMs = 200;
const [leastMsARepeat, mostMsARepeat] = [10, 60];

async function readNumbers({ case: { precision } }: Load, path: string, count: number): Promise<Numbers> {
  const numbers = precision === 'single' ? new Float32Array(count) : new Float64Array(count);
  const file = await open(path);
  await file.read(numbers).finally(() => file.close());
  return numbers;
}

function errorOf(values: ArrayLike<number>, { exact = [] }: Load): number {
  const differences = exact.flatMap(([at, real, imaginary]) => [values[2 * at] - real, values[2 * at + 1] - imaginary]);
  return Math.hypot(...differences) / Math.hypot(...exact.flatMap(([, ...parts]) => parts));
}

export async function timeTypeScript(client: Client, load: Load, repeats: number): Promise<Side> {
  const { modes, nodes: count, batch, precision, tolerance } = load.case;
  // Rounded as the other sides' nodes are, on which the exact sums rest.
  const radiansACycle = precision === 'single' ? Math.fround(2 * Math.PI) : 2 * Math.PI;
  const nodes = await readNumbers(load, load.files.nodes, count * modes.length);
  for (let index = 0; index < nodes.length; index++) nodes[index] *= radiansACycle;
  const shape = [batch, ...(load.operation === 'forward' ? modes : [count])];
  const input = { shape, data: await readNumbers(load, load.files.noise, 2 * elementCount(shape)), complex: true };

  const plan = client.plan({ shape: [count, modes.length], data: nodes }, { modes, tolerance, units: 'radians' });
  try {
    await plan[load.operation](input);
    for (const start = performance.now(); performance.now() - start < warmUpMs; ) await plan[load.operation](input);
    const side: Side = {};
    const times: number[] = [];
    for (let spent = 0; spent < repeats * (times.length < repeats ? mostMsARepeat : leastMsARepeat); ) {
      const start = performance.now();
      const { data, via, job } = await plan[load.operation](input);
      times.push(performance.now() - start);
      spent += times[times.length - 1];
      Object.assign(side, { via, timings: job.timings, error: Math.max(side.error ?? 0, errorOf(data, load)) });
    }
    return { ms: median(times), runs: times.length, ...side };
  } finally {
    await plan.close();
  }
}
