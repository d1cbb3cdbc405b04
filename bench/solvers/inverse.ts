import { join } from 'node:path';
import { elementCount } from '../../src/spec/dtype.js';
import type { FileSource } from '../../src/spec/request.js';
import type { RequestOf } from '../../src/spec/spec.js';
import { type Case, shrink } from '../cases.js';
import {
  arrayAt,
  bytesOf,
  emptyFile,
  relativeDifference,
  type SolverContest,
  type Workshop,
  writeArray,
} from './contest.js';

const tolerance = 1e-4;
const iterations = 20;

/** Smooth bumps with a slope in phase, whose centres go round the image. */
function coilMaps(modes: number[], coils: number): Float32Array {
  const cells = elementCount(modes);
  const maps = new Float32Array(2 * coils * cells);
  for (let coil = 0; coil < coils; coil++) {
    // Each axis's factors multiply those of the axes after it, from the back so that no value is lost.
    const map = maps.subarray(2 * coil * cells, 2 * (coil + 1) * cells);
    map[0] = 2 / Math.sqrt(coils);
    for (let axis = modes.length - 1, filled = 1; axis >= 0; filled *= modes[axis--]) {
      const centre = 0.4 * Math.cos((2 * Math.PI * coil * (axis === 2 ? 3 : 1)) / coils + (axis * Math.PI) / 2);
      for (let index = modes[axis] - 1; index >= 0; index--) {
        const distance = index / modes[axis] - 0.5 - centre;
        const size = Math.exp(-2 * distance ** 2);
        const [re, im] = [size * Math.cos(3 * distance), size * Math.sin(3 * distance)];
        for (let from = 0, to = 2 * index * filled; from < 2 * filled; from += 2, to += 2) {
          const real = map[from] * re - map[from + 1] * im;
          map[to + 1] = map[from] * im + map[from + 1] * re;
          map[to] = real;
        }
      }
    }
  }
  return maps;
}

/** The share of the period that each node of a radial trajectory stands for. */
function rampWeights({ modes, nodes }: Case): Float32Array {
  const length = 2 * modes[0];
  const shell = (modes.length === 2 ? Math.PI : 2 * Math.PI) / nodes;
  const spoke = Float32Array.from(
    { length },
    (_, at) => shell * (Math.max(Math.abs(at - length / 2), 0.25) / length) ** (modes.length - 1),
  );
  return new Float32Array(nodes).map((_, node) => spoke[node % length]);
}

async function writeInputs(
  workshop: Workshop,
  problem: Case,
): Promise<Record<'nodes' | 'samples' | 'weights' | 'sensitivities', FileSource>> {
  const { modes, nodes: count, batch: coils } = problem;
  const nodes = arrayAt(join(workshop.folder, 'nodes'), '<f4', [count, modes.length]);
  const samples = arrayAt(join(workshop.folder, 'samples'), '<c8', [coils, count]);
  await workshop.generator.write({ path: nodes.path, precision: 'single', rows: count, nodesOf: problem });
  await workshop.generator.write({ path: samples.path, precision: 'single', rows: 2 * coils * count });
  return {
    nodes,
    samples,
    weights: writeArray(workshop, 'weights', rampWeights(problem)),
    sensitivities: arrayAt(writeArray(workshop, 'maps', coilMaps(modes, coils)).path, '<c8', [coils, ...modes]),
  };
}

/** CG-SENSE on golden-angle spokes. The error is against the same steps in double, with A good to 1e-8. */
export function senseContest(modes: number[], coils: number, spokes: number, regularization: number): SolverContest {
  const name = `sense-${modes.length}d${regularization > 0 ? '-regularized' : ''}`;
  const whole: Case = {
    name,
    modes,
    nodes: 2 * modes[0] * spokes,
    layout: 'radial',
    precision: 'single',
    tolerance,
    batch: coils,
  };
  return {
    name,
    operation: 'inverse',
    // The steps magnify A's error.
    bound: 100 * tolerance,
    async enter(workshop) {
      const { engine, options } = workshop;
      const problem = shrink(whole, options.shrink);
      const inputs = await writeInputs(workshop, problem);
      const [output, reference] = [emptyFile(workshop, 'output'), emptyFile(workshop, 'reference')];
      const job = {
        operation: 'inverse',
        modes: problem.modes,
        inputs,
        tolerance,
        iterations,
        regularization,
        residual: 0,
      } as const;
      const request: RequestOf<'inverse'> = {
        ...job,
        batch: 1,
        outputs: { coefficients: output },
        precision: 'single',
        sign: -1,
        modeOrder: 'centered',
        method: 'fast',
      };
      await engine.run({ ...request, precision: 'double', tolerance: 1e-8, outputs: { coefficients: reference } });
      const ours = await engine.benchmark(request, options.repeats);
      return {
        ours,
        result: new Float32Array(bytesOf(output)),
        errorOf: (result) => relativeDifference(result, new Float64Array(bytesOf(reference))),
        job,
        again: (other) => other.run(request),
        forRival: {
          ...inputs,
          reference: arrayAt(reference.path, '<c16', problem.modes),
          tolerance,
          regularization,
          steps: ours.report.residuals?.length,
        },
      };
    },
  };
}
