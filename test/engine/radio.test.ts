import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { relativeDifference } from './exact.js';
import { type Coverage, directionsOf, exactImage, exactPrediction, type Field } from './exact-radio.js';
import { backend, ownEngine, sharedEngine } from './harness.js';
import { inSingle, mapValues, nodesFrom, noise, realNoise, type Values } from './problems.js';
import { type Arrays, line, solve } from './solvers.js';

const engine = sharedEngine();
const metre = 299_792_458;

/** Baselines out to 0.49 cycles a pixel in the highest channel, where a wavelength is a metre. */
function cover({ pixelSize }: Field, mostW: number, rows = 500, random = new Random(1)): Coverage {
  const reach = [0.49 / pixelSize[0], 0.49 / pixelSize[1], mostW];
  const uvw = nodesFrom(rows, 3, (_, axis) => reach[axis] * (2 * random.uniform() - 1));
  return { uvw, channels: line([0.6 * metre, metre, 0.75 * metre]) };
}

function dataFor(field: Field, { uvw, channels }: Coverage, batch: number[] = [], random = new Random(2)) {
  return {
    visibilities: inSingle(noise([...batch, uvw.shape[0], channels.real.length], random)),
    image: inSingle(realNoise([...batch, ...field.modes], random)),
  };
}

async function image(options: object, arrays: Coverage & Arrays, on = engine) {
  const { outputs, ...result } = await solve(on, { operation: 'image', ...options }, arrays);
  return { ...result, values: outputs.image };
}

async function predict(
  { modes: _, ...options }: Field & Record<string, unknown>,
  arrays: Coverage & Arrays,
  on = engine,
) {
  const { outputs, ...result } = await solve(on, { operation: 'predict', ...options }, arrays);
  return { ...result, values: outputs.visibilities };
}

type Outcome = Awaited<ReturnType<typeof image>>;

function expectWithin({ values, settings }: Outcome, exact: Values, tolerance: number) {
  expect(values.shape).toEqual(exact.shape);
  expect(relativeDifference(values, exact), JSON.stringify({ ...settings, launches: 0 })).toBeLessThan(tolerance);
}

/** Checks both operations against their exact sums, with each of some options, and returns the outcomes. */
async function expectPairRight(
  field: Field,
  coverage: Coverage,
  choices: { tolerance: number }[],
  batch: number[] = [],
) {
  const { visibilities, image: sky } = dataFor(field, coverage, batch);
  const exact = [exactImage(field, coverage, visibilities), exactPrediction(field, coverage, sky)];
  const outcomes: Outcome[] = [];
  for (const choice of choices) {
    const options = { ...field, precision: choice.tolerance < 1e-7 ? 'double' : 'single', ...choice };
    const pair = [
      await image(options, { ...coverage, visibilities }),
      await predict(options, { ...coverage, image: sky }),
    ];
    for (const [index, outcome] of pair.entries()) expectWithin(outcome, exact[index], choice.tolerance);
    outcomes.push(...pair);
  }
  return outcomes;
}

const field: Field = { modes: [40, 33], pixelSize: [0.01, 0.012] };
const coverage = cover(field, 60);
const { visibilities, image: model } = dataFor(field, coverage);
const tolerances = [0.1, 1e-3, 1e-5, 1e-7, 1e-9, 1e-12].map((tolerance) => ({ tolerance }));
const double = { ...field, precision: 'double', tolerance: 1e-9 };

describe('the tolerance', () => {
  const fields: [string, Field, number][] = [
    ['a wide field', field, 60],
    ['a narrow field', { modes: [37, 48], pixelSize: [1e-5, 1e-5] }, 3e4],
    ['a coplanar array', field, 0],
    ['a flat sky', { ...field, wTerm: false, center: [0.9, 0.9] }, 60],
    ['a field shifted on one axis', { ...field, center: [0, -0.3], divideByN: false }, 30],
    ['other signs', { ...field, center: [0.2, 0.1], uvwSigns: [1, -1, -1] }, 30],
    ['a field that ends near the horizon', { modes: [32, 32], pixelSize: [0.044, 0.044] }, 8],
    ['the whole sky', { modes: [44, 43], pixelSize: [0.05, 0.05] }, 8],
    ['a field across the horizon', { ...field, center: [0.75, -0.55] }, 10],
    ['two rows of pixels', { modes: [2, 600], pixelSize: [0.001, 0.001] }, 60],
  ];

  it.each(fields)('is met in %s', async (_, field, mostW) => {
    const outcomes = await expectPairRight(field, cover(field, mostW, 1000), tolerances);
    // A GPU sums so few terms sooner than it transforms the planes.
    if (backend === 'cpu') expect(new Set(outcomes.map(({ settings }) => settings.method))).toEqual(new Set(['fast']));
  });

  it('is met by every visibility of a source in a corner', async () => {
    const source = mapValues(model, (_, pixel) => (pixel === 0 ? 1 : 0));
    const exact = exactPrediction(field, coverage, source);
    for (const { tolerance } of tolerances.slice(0, 3)) {
      const { values } = await predict({ ...field, tolerance }, { ...coverage, image: source });
      const errors = exact.real.map((real, at) =>
        Math.hypot(values.real[at] - real, values.imag![at] - exact.imag![at]),
      );
      expect(Math.max(...errors)).toBeLessThan(tolerance * Math.hypot(exact.real[0], exact.imag![0]));
    }
  });

  it('is met in single precision by a beam whose baselines crowd on a few cells', async () => {
    const random = new Random(3);
    const uvw = nodesFrom(100_000, 3, (row) => (row === 0 ? 40 : 0.5 * random.uniform()));
    const options = { ...field, psf: true, precision: 'single', tolerance: 1e-5, verify: 40 };
    expect((await image(options, { ...coverage, uvw })).report.measuredError).toBeLessThan(1e-5);
  });

  it('is met by baselines so short that they are all alike', async () => {
    const alike = { ...coverage, uvw: mapValues(cover(field, 60, 40).uvw, (value) => value / 100) };
    for (let seed = 0; seed < 40; seed++) {
      const sky = realNoise(field.modes, new Random(seed));
      const tolerance = 10 ** (-2 - seed / 10);
      const outcome = await predict({ ...field, tolerance }, { ...alike, image: sky });
      expectWithin(outcome, exactPrediction(field, alike, sky), tolerance);
    }
  });

  it('is met by the exact sum, and by a single pixel', async () => {
    await expectPairRight({ ...field, center: [0.7, 0.6] }, coverage, [
      { tolerance: 1e-12, method: 'direct' } as never,
    ]);
    await expectPairRight({ ...field, modes: [1, 1], center: [0.1, 0.2] }, coverage, [{ tolerance: 1e-12 }]);
  });

  it.each([1e-30, 1e30])('is met by single-precision values of %d', async (scale) => {
    const scaled = inSingle(mapValues(visibilities, (value) => scale * value));
    expectWithin(await image(field, { ...coverage, visibilities: scaled }), exactImage(field, coverage, scaled), 1e-5);
  });

  it('is what `verify` measures', async () => {
    const options = { ...field, tolerance: 0.01, verify: 5000 };
    const pairs = [
      [await image(options, { ...coverage, visibilities }), exactImage(field, coverage, visibilities)],
      [await predict(options, { ...coverage, image: model }), exactPrediction(field, coverage, model)],
    ] as const;
    for (const [{ report, values }, exact] of pairs) {
      expect(report.measuredError).toBeCloseTo(relativeDifference(values, exact), 9);
    }
  });

  it('is refused below what a double holds of the phases', async () => {
    const far = { ...double, pixelSize: [1e-7, 1e-7], center: [0.5, 0], tolerance: 1e-12 };
    await expect(image(far, { ...cover(far, 1), visibilities })).rejects.toMatchObject({
      code: 'tolerance_unreachable',
    });
  });
});

describe('weights and flags', () => {
  const random = new Random(4);
  const shape = [2, ...visibilities.shape];
  const weights = mapValues(realNoise(shape, random), (value) => Math.max(value + 1, 0));
  const flags = { ...mapValues(realNoise(shape.slice(1), random), (value) => Number(value > 0.5)), descr: '|b1' };
  const weighted = { ...coverage, weights, flags };
  const data = dataFor(field, coverage, [2]);
  const isFlagged = (index: number) => flags.real[index % flags.real.length] === 1;

  it('may be for each item or for all', async () => {
    const [{ report }] = await expectPairRight(field, weighted, [{ tolerance: 1e-5 }, { tolerance: 1e-10 }], [2]);
    const sums = [0, 0];
    for (const [at, weight] of weights.real.entries())
      sums[Math.floor(at / flags.real.length)] += isFlagged(at) ? 0 : weight;
    expect(report.weightSums).toEqual(sums.map((sum) => expect.closeTo(sum, 9)));
  });

  it.each(['fast', 'direct'])('hide whatever a visibility holds (%s)', async (method) => {
    const damaged = {
      ...weighted,
      visibilities: mapValues(data.visibilities, (value, at) =>
        isFlagged(at) || !weights.real[at] ? Number.NaN : value,
      ),
      weights: mapValues(weights, (value, at) => (isFlagged(at) ? Number.POSITIVE_INFINITY : value)),
    };
    expectWithin(await image({ ...double, method }, damaged), exactImage(field, weighted, data.visibilities), 1e-9);
  });

  it.each(['fast', 'direct'])('apply once to what a model leaves (%s)', async (method) => {
    const shifted = { ...field, center: [0.1, -0.2] };
    const predicted = exactPrediction(shifted, coverage, data.image);
    const residual = {
      shape,
      real: data.visibilities.real.map((value, at) => value - predicted.real[at]),
      imag: data.visibilities.imag!.map((value, at) => value - predicted.imag![at]),
    };
    const options = { ...double, ...shifted, modes: undefined, method };
    const outcome = await image(options, { ...weighted, visibilities: data.visibilities, model: data.image });
    expectWithin(outcome, exactImage(shifted, weighted, residual), 1e-9);
  });

  it.each(['fast', 'direct'])('shape the beam of a source at the middle pixel (%s)', async (method) => {
    const shifted = { ...field, center: [0.3, 0.4], divideByN: false };
    const source = mapValues(data.image, (_, pixel) => Number(pixel % model.real.length === 20 * 33 + 16));
    const exact = exactImage(shifted, weighted, exactPrediction(shifted, coverage, source));
    expectWithin(await image({ ...double, ...shifted, psf: true, method }, weighted), exact, 1e-9);
  });

  it('may leave nothing, as may an observation with no rows or no channels', async () => {
    const nothing = (shape: number[]) => ({ shape, real: new Float64Array(0) });
    for (const arrays of [
      { ...coverage, visibilities, flags: mapValues(flags, () => 1) },
      { ...coverage, uvw: nothing([0, 3]), visibilities: nothing([0, 3]) },
      { ...coverage, channels: nothing([0]), visibilities: nothing([500, 0]) },
    ]) {
      const { visibilities: _, ...rest } = arrays;
      const outcomes = [await image(field, arrays), await predict({ ...field }, { ...rest, image: model })];
      expect(outcomes.map(({ values }) => values.shape)).toEqual([field.modes, arrays.visibilities.shape]);
      expect(outcomes.some(({ values }) => values.real.some(Boolean))).toBe(false);
    }
  });
});

describe('long baselines', () => {
  const isLong = (row: number) => row % 100 === 7;
  const uvw = mapValues(coverage.uvw, (value, at) => (isLong(Math.floor(at / 3)) && at % 3 === 0 ? 333 : value));
  const flags = mapValues(realNoise(visibilities.shape, new Random(1)), (_, at) => Number(isLong(Math.floor(at / 3))));
  const long = { ...coverage, uvw };

  it('are refused, with a pixel size that will do', async () => {
    const refusal = await image(field, { ...long, visibilities }).catch((error) => error);
    expect(refusal).toMatchObject({ code: 'node_out_of_range', field: 'pixelSize' });
    expect(refusal.message).toMatch(/15 of 1500 .* 3\.33 cycles a pixel/);
    const pixelSize = Number(/at most (\S+) radians/.exec(refusal.message)![1]);
    expect((await image({ ...field, pixelSize }, { ...long, visibilities })).report.longBaselines).toBeUndefined();
  });

  it('do not count where they are flagged, and may be omitted or kept', async () => {
    const without = exactImage(field, { ...long, flags }, visibilities);
    expectWithin(await image(double, { ...long, visibilities, flags }), without, 1e-9);
    const omitted = await image({ ...double, longBaselines: 'omit' }, { ...long, visibilities });
    expectWithin(omitted, without, 1e-9);
    expect(omitted.report).toEqual({ longBaselines: 15, weightSums: [1485] });
    const [kept] = await expectPairRight(field, long, [{ tolerance: 1e-9, longBaselines: 'keep' } as never]);
    expect(kept.report).toEqual({ longBaselines: 15, weightSums: [1500] });
  });

  // A survey of ordered channels looks only at the ends of a row, and reads 2,048 visibilities at a time.
  it.each([
    ['ascending', 7, 600, (share: number) => 0.5 + share],
    ['descending', 7, 600, (share: number) => 1.5 - share],
    ['ascending', 2500, 3, (share: number) => 0.5 + share],
    ['unordered', 7, 600, (share: number) => 1 + 0.5 * Math.sin(7 * share)],
  ])('are found among %s channels, %i in a row', async (_, count, rows, wavenumberAt) => {
    const wavenumbers = Array.from({ length: count }, (_, at) => wavenumberAt(at / count));
    const wide = { ...cover(field, 60, rows), channels: line(wavenumbers.map((each) => each * metre)) };
    const flags = mapValues(realNoise([rows, count], new Random(7)), (value) => Number(value > 0.3));
    const isTooLong = (at: number) =>
      field.pixelSize.some(
        (size, axis) =>
          Math.abs(wide.uvw.real[3 * Math.floor(at / count) + axis]) * wavenumbers[at % count] * size > 0.5,
      );
    const omitted = mapValues(flags, (flag, at) => flag || Number(isTooLong(at)));
    const [unflagged, used] = [flags, omitted].map(({ real }) => real.filter((flag) => flag === 0).length);
    expect(used).toBeLessThan(unflagged);

    const { visibilities } = dataFor(field, wide);
    const outcome = await image({ ...double, longBaselines: 'omit' }, { ...wide, visibilities, flags });
    expect(outcome.report).toEqual({ longBaselines: unflagged - used, weightSums: [used] });
    expectWithin(outcome, exactImage(field, { ...wide, flags: omitted }, visibilities), 1e-9);
  });
});

it('counts the pixels on and beyond the horizon, and leaves them 0', async () => {
  const whole = { modes: [44, 43], pixelSize: [0.05, 0.05] };
  const { report, values } = await image(whole, { ...cover(whole, 5), visibilities });
  const beyond = 44 * 43 - directionsOf(whole).length;
  expect([report.pixelsBeyondHorizon, values.real.filter((value) => value === 0).length]).toEqual([beyond, beyond]);
});

it.runIf(backend === 'cpu')('skips the planes that no visibility reaches', async () => {
  const uvw = mapValues(coverage.uvw, (value, at) => (at === 2 ? 3000 : value));
  const [{ settings }] = await expectPairRight(field, { ...coverage, uvw }, [{ tolerance: 1e-5 }]);
  expect(settings.planes).toBeLessThan(40);
});

it('splits items, rows and slabs to fit a small memory', async () => {
  const small = ownEngine({ memoryBytes: 4 << 20 });
  const many = cover(field, 60, 40_000);
  const data = dataFor(field, many, [2]);
  const weighted = {
    ...many,
    weights: mapValues(realNoise([40_000, 3], new Random(5)), (value) => Math.max(value, -value - 1, 0)),
  };
  const runs = [
    (on = engine) => image(double, { ...weighted, visibilities: data.visibilities, model: data.image }, on),
    (on = engine) => predict(double, { ...weighted, image: data.image }, on),
  ];
  for (const run of runs) {
    const split = await run(small);
    expectWithin(split, (await run()).values, 1e-9);
    expect(split.settings.parts).toBeGreaterThan(1);
    if (backend === 'cpu') expect(split.settings.slabs).toBeGreaterThan(2);
  }
  await expect(
    image({ ...double, modes: [500, 500], pixelSize: 1e-3 }, { ...many, visibilities: data.visibilities }, small),
  ).rejects.toMatchObject({
    code: 'out_of_memory',
    field: 'modes',
  });
});

describe('bad input', () => {
  const spoiled = (values: Values, index: number, bad: number) =>
    mapValues(values, (value, at) => (at === index ? bad : value));
  const weights = realNoise(visibilities.shape, new Random(6));
  const cases: [string, RegExp, object, Arrays][] = [
    [
      'non_finite_input',
      /visibilities\[2, 1\].*NaN; flag it/,
      {},
      { visibilities: spoiled(visibilities, 7, Number.NaN) },
    ],
    ['non_finite_input', /weights\[3, 0\].*infinity/, {}, { weights: spoiled(weights, 9, Number.POSITIVE_INFINITY) }],
    ['non_finite_input', /uvw\[1, 2\]/, {}, { uvw: spoiled(coverage.uvw, 5, Number.NaN) }],
    ['non_finite_input', /model\[0, 4\]/, {}, { model: spoiled(model, 4, Number.NaN) }],
    ['result_overflow', /inputs.weights: their sum/, {}, { weights: mapValues(weights, () => 1e308) }],
    ['invalid_input', /channels\[1\].*above 0 Hz/, {}, { channels: spoiled(coverage.channels, 1, 0) }],
    ['invalid_input', /uvw is in metres/, {}, { uvw: spoiled(coverage.uvw, 5, 1e300) }],
    ['invalid_input', /center: expected a direction on the sky/, { center: [0.8, 0.8] }, {}],
    ['invalid_spec', /unless `psf`/, {}, { visibilities: undefined }],
    ['invalid_spec', /unless there is a model/, { modes: undefined }, {}],
    ['invalid_spec', /none with `psf`/, { psf: true }, { model }],
    ['shape_mismatch', /\(rows, 3\)/, {}, { uvw: { ...coverage.uvw, shape: [3, 500] } }],
    ['shape_mismatch', /ends in \(500, 3\)/, {}, { visibilities: { ...visibilities, shape: [3, 500] } }],
    ['shape_mismatch', /one for each visibility/, {}, { weights: { ...weights, shape: [1500] } }],
    ['shape_mismatch', /\(40, 33\), like the image/, {}, { model: { ...model, shape: [33, 40] } }],
  ];

  it.each(cases)('is refused as %s: %s', async (code, message, options, arrays) => {
    await expect(image({ ...field, ...options }, { ...coverage, visibilities, ...arrays })).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });
});
