import { join } from 'node:path';
import type { FileSource } from '../../src/spec/request.js';
import type { RequestOf } from '../../src/spec/spec.js';
import { Random } from '../random.js';
import { arrayAt, bytesOf, emptyFile, relativeDifference, type SolverContest, writeArray } from './contest.js';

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
      const points = (name: string, span: number): FileSource => {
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
      const job = { operation: 'type3', inputs, tolerance, units: 'radians' } as const;
      const output = emptyFile(workshop, 'output');
      const request: RequestOf<'type3'> = {
        ...job,
        dimensions,
        batch: 1,
        outputs: { values: output },
        precision: 'double',
        sign: 1,
        method: 'fast',
      };
      const { measuredError = Number.NaN } = (await engine.run({ ...request, verify: options.verify })).report;
      const verified = new Float64Array(bytesOf(output));
      return {
        ours: await engine.benchmark(request, options.repeats),
        result: new Float64Array(bytesOf(output)),
        errorOf: (result) => measuredError + relativeDifference(result, verified),
        job,
        again: (other) => other.run(request),
        forRival: { ...inputs, tolerance },
      };
    },
  };
}
