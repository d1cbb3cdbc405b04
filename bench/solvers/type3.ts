import { join } from 'node:path';
import type { ArrayFile, Type3Request } from '../../src/workers/addon-types.js';
import { Random } from '../random.js';
import { arrayAt, emptyFile, type SolverContest, writeArray } from './contest.js';

const tolerance = 1e-6;

/** A million nodes within ±π radians and as many targets, which span about a million modes. */
export function type3Contest(dimensions: number): SolverContest {
  return {
    name: `type3-${dimensions}d`,
    operation: 'type3',
    bound: tolerance,
    async enter(workshop) {
      const { engine, options, generator, folder } = workshop;
      const count = Math.ceil(1e6 / options.shrink);
      const random = new Random(dimensions);
      const points = (name: string, span: number): ArrayFile => {
        const values = new Float64Array(count * dimensions).map(() => span * (random.uniform() - 0.5));
        return { ...writeArray(workshop, name, values), shape: [count, dimensions] };
      };
      const samples = arrayAt(join(folder, 'samples'), '<c16', [count]);
      await generator.write({ path: samples.path, precision: 'double', rows: 2 * count });
      const inputs = {
        nodes: points('nodes', 2 * Math.PI),
        targets: points('targets', count ** (1 / dimensions)),
        samples,
      };
      const request: Type3Request = {
        operation: 'type3',
        dimensions,
        batch: 1,
        inputs,
        outputs: { values: emptyFile(workshop, 'output') },
        precision: 'double',
        tolerance,
        units: 'radians',
        sign: 1,
        method: 'fast',
      };
      const { report } = await engine.run({ ...request, verify: options.verify });
      return {
        ours: await engine.benchmark(request, options.repeats),
        error: report.measuredError ?? Number.NaN,
        again: (other) => other.run(request),
        forRival: { ...inputs, tolerance },
      };
    },
  };
}
