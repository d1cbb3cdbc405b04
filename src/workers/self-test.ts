/**
 * Transforms whose answers are known in closed form, run before a worker takes jobs. They catch a binary without code
 * for the card, a driver that is too old, and a device that computes wrongly.
 */
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Precision } from '../spec/accuracy.js';
import { elementCount } from '../spec/dtype.js';
import type { FileSource } from '../spec/request.js';
import type { Engine } from './addon-types.js';

/** Large enough that the exact sum is never the cheaper way. */
const problems = [[16_384], [128, 128], [32, 24, 20]];
const tolerances: Record<Precision, number> = { single: 1e-4, double: 1e-9 };
/** In cycles. It keeps the nodes off the points of the grid. */
const latticeShift = [0.1234, -0.0567, 0.0891];

/** One mode and the samples of its wave, as interleaved complex numbers. */
interface KnownPair {
  nodes: Float64Array;
  coefficients: Float64Array;
  samples: Float64Array;
}

/**
 * On a shifted lattice with one node a mode, the waves are orthogonal. So `forward` takes a single mode to its wave,
 * and `adjoint` takes that wave back to the mode, times the number of nodes.
 */
function knownPair(modes: number[]): KnownPair {
  const count = elementCount(modes);
  const mode = modes.map((length) => Math.floor(length / 3));
  const nodes = new Float64Array(count * modes.length);
  const samples = new Float64Array(2 * count);
  for (let node = 0; node < count; node++) {
    let cycles = 0;
    for (let axis = modes.length - 1, rest = node; axis >= 0; rest = Math.floor(rest / modes[axis--])) {
      const position = (rest % modes[axis]) / modes[axis] + latticeShift[axis];
      nodes[node * modes.length + axis] = position - Math.round(position);
      cycles += (mode[axis] * position) % 1;
    }
    samples[2 * node] = Math.cos(2 * Math.PI * cycles);
    samples[2 * node + 1] = -Math.sin(2 * Math.PI * cycles);
  }
  const coefficients = new Float64Array(2 * count);
  coefficients[2 * modes.reduce((index, length, axis) => index * length + mode[axis] + (length >> 1), 0)] = 1;
  return { nodes, coefficients, samples };
}

async function writeValues(path: string, values: Float64Array, descr: string, shape: number[]): Promise<FileSource> {
  await writeFile(path, values);
  return { path, offset: 0, descr, shape, fortranOrder: false };
}

/** NaN if any value is missing or NaN. */
async function largestError(
  path: string,
  precision: Precision,
  expected: Float64Array,
  scale: number,
): Promise<number> {
  const { buffer } = new Uint8Array(await readFile(path));
  const actual = precision === 'single' ? new Float32Array(buffer) : new Float64Array(buffer);
  return expected.reduce((largest, value, index) => Math.max(largest, Math.abs(actual[index] / scale - value)), 0);
}

async function checkProblem(engine: Engine, folder: string, modes: number[]): Promise<void> {
  const pair = knownPair(modes);
  const count = elementCount(modes);
  const nodes = await writeValues(join(folder, 'nodes'), pair.nodes, '<f8', [count, modes.length]);
  const coefficients = await writeValues(join(folder, 'coefficients'), pair.coefficients, '<c16', modes);
  const samples = await writeValues(join(folder, 'samples'), pair.samples, '<c16', [count]);
  const output = { path: join(folder, 'output'), offset: 0 };
  const directions = {
    forward: { operation: 'forward', inputs: { nodes, coefficients }, outputs: { samples: output }, sign: -1 },
    adjoint: { operation: 'adjoint', inputs: { nodes, samples }, outputs: { coefficients: output }, sign: 1 },
  } as const;

  for (const precision of ['single', 'double'] as const) {
    for (const operation of ['forward', 'adjoint'] as const) {
      const name = `The self-test's ${precision} ${operation} of ${modes.join('×')} modes`;
      const tolerance = tolerances[precision];
      await writeFile(output.path, '');
      const common = {
        modes,
        batch: 1,
        precision,
        tolerance,
        modeOrder: 'centered',
        method: 'fast',
      } as const;
      const { settings } = await engine.run({ ...common, ...directions[operation] });
      if (settings.method !== 'fast') throw new Error(`${name} took the exact sum, so it tested no kernel.`);

      const error = await (operation === 'forward'
        ? largestError(output.path, precision, pair.samples, 1)
        : largestError(output.path, precision, pair.coefficients, count));
      if (!(error <= tolerance)) {
        throw new Error(`${name} is wrong: its error is ${error.toExponential(1)} at a tolerance of ${tolerance}.`);
      }
    }
  }
}

/** Rejects with the engine's own error, or with one that names the transform that came out wrong. */
export async function selfTest(engine: Engine): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'nfft-self-test-'));
  try {
    for (const modes of problems) await checkProblem(engine, folder, modes);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
