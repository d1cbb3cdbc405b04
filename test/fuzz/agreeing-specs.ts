/** For each operation, arbitrary specs whose shapes agree, which schemathesis hardly ever draws. */
import fc from 'fast-check';
import { elementCount } from '../../src/spec/dtype.js';

type Numbers = fc.Arbitrary<number>;
type Part = fc.Arbitrary<object>;

const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });
const oneOf = fc.constantFrom;
/** Evenly spread, where fc.double would mostly draw tiny numbers. */
const spread = (min: number, max: number) =>
  fc.noBias(fc.integer({ min: 0, max: 1000 })).map((step) => min + ((max - min) * step) / 1000);
const anyFinite = fc.double({ noNaN: true, noDefaultInfinity: true });
const mostly = (usual: Numbers, edgy: Numbers) => fc.noBias(oneOf(usual, usual, usual, edgy, anyFinite));
const signed = mostly(spread(-0.5, 0.5), between(-0.5, 0.5));
const positive = mostly(spread(0.1, 1), between(0, 1));
const listOf = <Item>(item: fc.Arbitrary<Item>, length: number) =>
  fc.array(item, { minLength: length, maxLength: length });

const some = (fields: Record<string, fc.Arbitrary<unknown>>): Part => fc.record(fields, { requiredKeys: [] });
const merged = (...parts: Part[]): Part => fc.tuple(...parts).map((drawn) => Object.assign({}, ...drawn));
const inputsOf = (...parts: Part[]): Part => fc.record({ inputs: merged(...parts) });

/** All values of one array are of one kind. */
function real(shape: number[], kinds: fc.Arbitrary<Numbers> = signed) {
  return kinds.chain((values) => fc.record({ shape: fc.constant(shape), real: listOf(values, elementCount(shape)) }));
}

function complex(shape: number[]) {
  return merged(real(shape), some({ imag: listOf(spread(-0.5, 0.5), elementCount(shape)) }));
}

const precision = oneOf('single', 'double');
const tolerance = oneOf(0.1, 1e-4, 1e-7, 1e-12);
const method = oneOf('fast', 'direct');
const verify = oneOf(0, 1, 1_000_000);
const sign = oneOf(-1, 1);
const iterations = oneOf(1, 2, 40);
const accuracy = some({ precision, tolerance, method });
const folding = fc.oneof(
  some({ units: oneOf('cycles', 'radians', 'pixels') }),
  some({ period: oneOf(1e-100, 0.3, 7, 1e100) }),
);
const conventions = merged(folding, some({ sign, modeOrder: oneOf('centered', 'fft') }));
const window = fc.record({
  kind: fc.constant('gaussian'),
  cutOff: fc.integer({ min: 1, max: 16 }),
  fastGaussian: fc.boolean(),
  oversampling: between(1.25, 4),
});
const transformOptions = merged(conventions, fc.oneof(accuracy, some({ precision, window })), some({ verify }));

const axisOrNone = fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 1 });
/** Wavelets need an axis of 14 or more. */
const modesOfImage = fc.oneof(
  fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1, maxLength: 3 }),
  fc.array(oneOf(1, 14, 15, 29), { minLength: 1, maxLength: 2 }),
);

const encodings = fc
  .record({
    modes: modesOfImage,
    axes: fc.array(oneOf(3, 4, 2, 1, 0), { minLength: 1, maxLength: 2 }),
    batch: fc.array(fc.integer({ min: 1, max: 2 }), { maxLength: 2 }),
    items: axisOrNone,
    coils: axisOrNone,
    mapsPerItem: fc.boolean(),
  })
  .map(({ modes, axes, batch, items, coils, mapsPerItem }) => ({
    modes: fc.constant({ modes }),
    perItem: fc.constant({ perItem: items.length > 0 }),
    nodes: fc.record({ nodes: real([...items, ...axes, modes.length]) }),
    targets: fc.record({ targets: real([3, modes.length], mostly(spread(-30, 30), between(-30, 30))) }),
    weights: some({ weights: real([...items, ...axes], positive) }),
    maps: fc.record(
      coils.length > 0 ? { sensitivities: complex([...(mapsPerItem ? items : []), ...coils, ...modes]) } : {},
    ),
    images: complex([...items, ...batch, ...modes]),
    samples: fc.record({ samples: complex([...items, ...batch, ...coils, ...axes]) }),
  }));

const solverOptions = some({
  iterations,
  residual: oneOf(0, 1e-3, 1),
  penalty: fc.record({ kind: oneOf('tv', 'wavelet'), weight: oneOf(0, 1e-300, 0.01, 1e300) }),
});
const regularization = oneOf(0, 1e-3, 1e300);

const observations = fc
  .record({
    modes: listOf(oneOf(1, 2, 5, 8, 33), 2),
    rows: oneOf(5, 40, 1, 0),
    channels: oneOf(1, 3),
    batch: axisOrNone,
  })
  .map(({ modes, rows, channels, batch }) => ({
    modes: fc.constant({ modes }),
    telescope: merged(
      fc.record({
        uvw: real([rows, 3], mostly(spread(-20, 20), between(-20, 20))),
        channels: real([channels], mostly(spread(1e8, 2e8), between(0, 2e8))),
      }),
      some({
        weights: real([...batch, rows, channels], positive),
        flags: real([...batch, rows, channels], oneOf(oneOf(0, 0, 1))),
      }),
    ),
    sky: real([...batch, ...modes]),
    visibilities: complex([...batch, rows, channels]),
  }));

const pixelSize = oneOf(0.01, 0.03, 1e-100, 0.3, 2);
const radioOptions = merged(
  accuracy,
  fc.record({ pixelSize: fc.oneof(pixelSize, listOf(pixelSize, 2)) }),
  some({
    center: listOf(oneOf(0, 0.2, -0.7, 1), 2),
    uvwSigns: listOf(sign, 3),
    wTerm: fc.boolean(),
    divideByN: fc.boolean(),
    longBaselines: oneOf('keep', 'omit', 'refuse'),
    verify,
  }),
);

const curves = fc.array(oneOf(30, 12, 5, 1, 0), { minLength: 1, maxLength: 3 }).chain((lengths) => {
  const offsets = lengths.reduce((starts, length) => [...starts, starts.at(-1)! + length], [0]);
  const points = offsets.slice(-1);
  return inputsOf(
    fc.record({
      times: real(points, mostly(spread(0, 20), between(0, 20))),
      values: real(points),
      offsets: fc.constant({ shape: [offsets.length], real: offsets }),
    }),
    some({ errors: real(points, positive), bands: real(points, oneOf(oneOf(0, 1), oneOf(-3, 2 ** 40, 7))) }),
  );
});

const samplesPerPeak = oneOf(1e-3, 1, 12);
const ranges = merged(
  fc.oneof(
    merged(fc.record({ max: oneOf(0.5, 4) }), some({ min: oneOf(0, 0.49) })),
    merged(fc.record({ minPeriod: oneOf(0.25, 2) }), some({ maxPeriod: oneOf(2.01, 1e300) })),
  ),
  some({ samplesPerPeak }),
);
const grids = fc.record({ start: oneOf(0, 0.1, 1e9), step: oneOf(0.01, 1e-300, 1e3), count: oneOf(200, 2, 1) });
/** Whole spectra and the exact sum need one grid for all curves. */
const searches = fc.oneof(
  merged(
    fc.record({ frequencies: fc.oneof(grids, ranges) }),
    some({ power: fc.boolean(), windowFunction: fc.boolean() }),
  ),
  fc.record({ frequencies: merged(ranges, fc.record({ perCurve: fc.boolean() })), method: oneOf('fast') }),
);

/** Without their `operation`. */
export const agreeingSpecs: Record<string, Part> = {
  forward: encodings.chain(({ modes, perItem, nodes, maps, images }) =>
    merged(modes, perItem, transformOptions, inputsOf(nodes, maps, fc.record({ coefficients: images }))),
  ),
  adjoint: encodings.chain(({ modes, perItem, nodes, maps, weights, samples }) =>
    merged(modes, perItem, transformOptions, inputsOf(nodes, maps, weights, samples)),
  ),
  normal: encodings.chain(({ modes, perItem, nodes, maps, weights, images }) =>
    merged(modes, perItem, accuracy, conventions, inputsOf(nodes, maps, weights, fc.record({ coefficients: images }))),
  ),
  inverse: encodings.chain(({ modes, perItem, nodes, maps, weights, samples, images }) => {
    const given = [nodes, maps, weights, samples, some({ initial: images })];
    const withPrior = merged(fc.record({ regularization }), inputsOf(...given, some({ prior: images })));
    return merged(modes, perItem, accuracy, conventions, solverOptions, fc.oneof(inputsOf(...given), withPrior));
  }),
  density: encodings.chain(({ modes, perItem, nodes }) =>
    merged(modes, perItem, folding, some({ precision, iterations }), inputsOf(nodes)),
  ),
  type3: encodings.chain(({ perItem, nodes, samples, targets }) =>
    merged(
      perItem,
      accuracy,
      some({ units: oneOf('cycles', 'radians'), sign, verify }),
      inputsOf(nodes, samples, targets),
    ),
  ),
  periodogram: merged(
    curves,
    accuracy,
    searches,
    some({
      harmonics: oneOf(1, 2, 8),
      normalization: oneOf('standard', 'model', 'log', 'psd'),
      peaks: oneOf(0, 1, 300),
      refine: fc.boolean(),
    }),
  ),
  image: observations.chain(({ modes, telescope, sky, visibilities }) =>
    merged(
      modes,
      radioOptions,
      fc.oneof(
        inputsOf(telescope, fc.record({ visibilities }), some({ model: sky })),
        merged(inputsOf(telescope), fc.constant({ psf: true })),
      ),
    ),
  ),
  predict: observations.chain(({ telescope, sky }) =>
    merged(radioOptions, inputsOf(telescope, fc.record({ image: sky }))),
  ),
};
