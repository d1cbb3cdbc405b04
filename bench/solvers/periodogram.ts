import type { FileSource } from '../../src/spec/request.js';
import type { RequestOf } from '../../src/spec/spec.js';
import { Random } from '../random.js';
import { bytesOf, emptyFile, type SolverContest, type Workshop, writeArray } from './contest.js';

const span = 1000;
const peaks = 5;
const tolerance = 1e-8;
const checkedCurves = 16;

interface Survey {
  name: string;
  curves: number;
  harmonics: number;
  fewestPoints: number;
  mostPoints: number;
  timeOf: (random: Random) => number;
}

const atRandom = {
  curves: 10_000,
  fewestPoints: 100,
  mostPoints: 2000,
  timeOf: (random: Random) => span * random.uniform(),
};

/** As from the ground: within six hours of each night, for eight months of the year. Its aliases crowd the phases. */
const nightly = {
  curves: 100_000,
  fewestPoints: 50,
  mostPoints: 500,
  timeOf: (random: Random) => 58_000 + 365 * random.below(3) + random.below(243) + random.uniform() / 4,
};

const surveys: Survey[] = [
  { name: 'periodograms', ...atRandom, harmonics: 1 },
  { name: 'periodograms, 3 harmonics', ...atRandom, harmonics: 3 },
  { name: 'survey', ...nightly, harmonics: 1 },
  { name: 'survey, 3 harmonics', ...nightly, harmonics: 3 },
];

/** Noisy sinusoids, with their times in no order. */
function makeCurves(
  { curves, fewestPoints, mostPoints, timeOf }: Survey,
  highest: number,
): Record<'times' | 'values' | 'errors' | 'offsets', Float64Array> {
  const random = new Random(5);
  const offsets = new Float64Array(curves + 1);
  for (let curve = 0; curve < curves; curve++) {
    offsets[curve + 1] = offsets[curve] + fewestPoints + random.below(mostPoints - fewestPoints + 1);
  }
  const [times, values, errors] = [0, 1, 2].map(() => new Float64Array(offsets[curves]));
  for (let curve = 0; curve < curves; curve++) {
    const frequency = highest * random.uniform();
    for (let point = offsets[curve]; point < offsets[curve + 1]; point++) {
      times[point] = timeOf(random);
      errors[point] = 0.5 + random.uniform();
      values[point] = Math.sin(2 * Math.PI * frequency * times[point]) + errors[point] * random.normal();
    }
  }
  return { times, values, errors, offsets };
}

type OnFiles = Omit<RequestOf<'periodogram'>, 'inputs'> & {
  inputs: Record<'times' | 'values' | 'errors' | 'offsets', FileSource>;
};

/** One curve's power at one frequency, by the exact fit. */
async function exactPower(
  workshop: Workshop,
  request: OnFiles,
  [first, end]: Float64Array,
  start: number,
): Promise<number> {
  const slice = (array: FileSource): FileSource => ({ ...array, offset: 8 * first, shape: [end - first] });
  const { times, values, errors } = request.inputs;
  const power = emptyFile(workshop, 'exact');
  await workshop.engine.run({
    ...request,
    inputs: { times: slice(times), values: slice(values), errors: errors && slice(errors) },
    outputs: { peaks: power, power },
    frequencies: { start, step: 1, count: 1 },
    peaks: 0,
    method: 'direct',
  });
  return new Float64Array(bytesOf(power))[0];
}

/** The error is the largest of the first curves' highest peaks. */
const contestOf = (survey: Survey): SolverContest => ({
  name: survey.name,
  operation: 'periodogram',
  bound: tolerance,
  async enter(workshop) {
    const { engine, options } = workshop;
    const curves = Math.ceil(survey.curves / options.shrink);
    const { harmonics } = survey;
    const step = 1 / (5 * span);
    const frequencies = { start: step / 2, step, count: 100_000 };
    const data = makeCurves({ ...survey, curves }, frequencies.count * step);
    const write = (name: keyof typeof data): FileSource => writeArray(workshop, name, data[name]);
    const inputs = {
      times: write('times'),
      values: write('values'),
      errors: write('errors'),
      offsets: write('offsets'),
    };
    const output = emptyFile(workshop, 'output');
    const job = { operation: 'periodogram', inputs, frequencies, harmonics, peaks, tolerance } as const;
    const request: OnFiles = {
      ...job,
      outputs: { peaks: output, periods: emptyFile(workshop, 'periods') },
      normalization: 'standard',
      precision: 'double',
      method: 'fast',
    };
    const ours = await engine.benchmark(request, options.repeats);

    const found = new Float64Array(bytesOf(output));
    const exact: number[] = [];
    for (let curve = 0; curve < Math.min(curves, checkedCurves); curve++) {
      exact.push(await exactPower(workshop, request, data.offsets.subarray(curve), found[2 * peaks * curve]));
    }
    return {
      ours,
      result: found,
      errorOf: (result) => Math.max(...exact.map((power, curve) => Math.abs(result[2 * peaks * curve + 1] - power))),
      job,
      again: (other) => other.run(request),
      forRival: { ...inputs, ...frequencies, harmonics, peaks, exact },
    };
  },
});

export const periodogramContests = surveys.map(contestOf);
