/** Specs that run as they are, for the OpenAPI document. Each is small, and its description says what to expect. */
import type { InlineInput } from '../../spec/fields.js';

export interface Example {
  summary: string;
  description: string;
  value: { operation: string; inputs: Record<string, InlineInput> } & Record<string, unknown>;
}

function shaped(shape: number[], values: number[]): InlineInput {
  return { shape, real: values.map((value) => Number(value.toFixed(4))) };
}

const vector = (values: number[]): InlineInput => shaped([values.length], values);

const cosine = (cycles: number): number => Math.cos(2 * Math.PI * cycles);

const positions = [-0.47, -0.36, -0.24, -0.11, 0.02, 0.13, 0.27, 0.38];
const fewPositions = [-0.23, -0.1, 0, 0.16, 0.37];
const nodes = vector(positions);
/** Two cycles over the period, so its coefficients are 0.5 at k = ±2. */
const wave = vector(positions.map((x) => cosine(2 * x)));

/** In metres, which in this channel are wavelengths. */
const uvw = shaped([4, 3], [25, 3, 2, -7, 22, -4, -18, -16, 6, 9, -28, 1]);
const channels = vector([299_792_458]);

const nights = [0, 0.3, 1.1, 1.9, 2.2, 3.4, 4.1, 4.8, 6.3, 7.2, 8.6, 9.5];

/** A star with a period of 2.5 days, measured to 0.01 magnitudes. */
function magnitudes(curve: (cycles: number, index: number) => number): InlineInput {
  return vector(nights.map((day, index) => Number((15 + curve(day / 2.5, index)).toFixed(2))));
}

export const examples: Record<string, Example> = {
  adjoint: {
    summary: 'adjoint: find a wave in uneven samples',
    description:
      'The samples are cos(2π·2x) at eight uneven nodes. Of the coefficients for k = −2 … 2, the first and the last are near 4, and the rest are small.',
    value: { operation: 'adjoint', modes: [5], inputs: { nodes, samples: wave } },
  },
  forward: {
    summary: 'forward: evaluate a wave anywhere',
    description:
      'Coefficients of 0.5 at k = ±1 make cos(2πx), so the samples at these nodes are 1, 0.809, 0 and −0.951.',
    value: {
      operation: 'forward',
      inputs: { nodes: vector([0, 0.1, 0.25, 0.45]), coefficients: vector([0.5, 0, 0.5]) },
    },
  },
  frames: {
    summary: 'forward: nodes for each frame',
    description:
      'With `perItem`, each frame has its own nodes. The first is cos(2πx) at 0 and 0.25, which gives 1 and 0. The second is twice that wave at −0.5 and 0.1, which gives −2 and 1.618.',
    value: {
      operation: 'forward',
      perItem: true,
      inputs: {
        nodes: shaped([2, 2, 1], [0, 0.25, -0.5, 0.1]),
        coefficients: shaped([2, 3], [0.5, 0, 0.5, 1, 0, 1]),
      },
    },
  },
  normal: {
    summary: 'normal: the blur of a set of nodes',
    description:
      'A forward and an adjoint turn one coefficient into the point-spread function. It is 8, the number of nodes, in the middle, and small beside that.',
    value: { operation: 'normal', inputs: { nodes, coefficients: vector([0, 0, 1, 0, 0]) } },
  },
  inverse: {
    summary: 'inverse: recover the coefficients',
    description:
      'The samples are cos(2π·2x) at eight uneven nodes. The coefficients that fit them are 0.5 at k = ±2, and 0 between.',
    value: { operation: 'inverse', modes: [5], inputs: { nodes, samples: wave } },
  },
  coils: {
    summary: 'inverse: two coils make up for half the nodes',
    description:
      'Two nodes cannot fix four coefficients, but two coils with different `sensitivities` can. The coefficients are 1, 2, 3 and 4.',
    value: {
      operation: 'inverse',
      inputs: {
        nodes: vector([0, -0.5]),
        sensitivities: shaped([2, 4], [1, 1, 0.5, 0.5, 0.5, 0.5, 1, 1]),
        samples: shaped([2, 2], [6.5, -1.5, 8.5, -1.5]),
      },
    },
  },
  penalty: {
    summary: 'inverse: compressed sensing',
    description:
      'Five samples cannot fix nine coefficients, but the `penalty` picks the flattest that fit: 0, 0, 0, 1, 1, 1, 0, 0, 0. Take it out to compare. For images there is also the kind `wavelet`.',
    value: {
      operation: 'inverse',
      modes: [9],
      penalty: { kind: 'tv', weight: 0.01 },
      iterations: 500,
      inputs: { nodes: vector(fewPositions), samples: vector(fewPositions.map((x) => 1 + 2 * cosine(x))) },
    },
  },
  prior: {
    summary: 'inverse: stay near a prior',
    description:
      'The one sample says that the coefficients add up to 6. The nearest such to the `prior` are 2, 3 and 1. The search starts from `initial`.',
    value: {
      operation: 'inverse',
      modes: [3],
      regularization: 0.0001,
      inputs: { nodes: vector([0]), samples: vector([6]), prior: vector([1, 2, 0]), initial: vector([2, 2, 2]) },
    },
  },
  density: {
    summary: 'density: weigh crowded nodes less',
    description: 'Three of the nodes crowd around 0. Each of them gets less than half the weight of any other.',
    value: {
      operation: 'density',
      modes: [8],
      inputs: { nodes: vector([-0.5, -0.375, -0.25, -0.125, -0.01, 0, 0.01, 0.125, 0.25, 0.375]) },
    },
  },
  type3: {
    summary: 'type3: look at any frequencies',
    description: 'The samples are cos(2π·2x). Of the frequencies 0.7, 1.5, 2 and 3.1, the value at 2 is the largest.',
    value: { operation: 'type3', inputs: { nodes, samples: wave, targets: vector([0.7, 1.5, 2, 3.1]) } },
  },
  periodogram: {
    summary: "periodogram: find a star's period",
    description:
      'A star varies every 2.5 days, and was measured twelve times. `periods` holds that period, its power, its false-alarm probability and the number of points.',
    value: {
      operation: 'periodogram',
      frequencies: { minPeriod: 1, maxPeriod: 10 },
      peaks: 2,
      inputs: {
        times: vector(nights),
        values: magnitudes((cycles) => 0.3 * cosine(cycles)),
      },
    },
  },
  harmonics: {
    summary: 'periodogram: two bands, and a curve that is no sinusoid',
    description:
      'Every other point is in a band that is 1 magnitude fainter, and gets its own mean. Two `harmonics` fit the shape. `periods` begins with 2.5 days, and a power near 1.',
    value: {
      operation: 'periodogram',
      frequencies: { minPeriod: 1, maxPeriod: 10 },
      harmonics: 2,
      peaks: 2,
      refine: true,
      inputs: {
        times: vector(nights),
        values: magnitudes((cycles, index) => (index % 2) + 0.3 * cosine(cycles) + 0.15 * cosine(2 * cycles + 0.2)),
        bands: vector(nights.map((_, index) => index % 2)),
      },
    },
  },
  image: {
    summary: 'image: a radio source from its visibilities',
    description:
      'Four baselines see a source of 1 Jy at the phase centre. The middle pixel is 4, the sum of the weights, and the others are its sidelobes.',
    value: {
      operation: 'image',
      modes: [3, 3],
      pixelSize: 0.01,
      inputs: { uvw, channels, visibilities: shaped([4, 1], [1, 1, 1, 1]) },
    },
  },
  predict: {
    summary: 'predict: the visibilities of a sky',
    description:
      'A source of 2 Jy lies one pixel from the centre. Each visibility has an amplitude of 2, and the first, at u·l = ¼, is −2i.',
    value: {
      operation: 'predict',
      pixelSize: 0.01,
      inputs: { uvw, channels, image: shaped([3, 3], [0, 0, 0, 0, 0, 0, 0, 2, 0]) },
    },
  },
};

/** For each operation a batch of its examples, after one batch of them all. */
export function batchExamples(): Record<string, Omit<Example, 'value'> & { value: object }> {
  const batchOf = (summary: string, members: Example[]) => ({
    summary,
    description: 'The answer has the ids. `GET /v1/batches/{id}` then gives the jobs, in this order.',
    value: { label: summary, jobs: members.map(({ summary: label, value }) => ({ label, ...value })) },
  });
  const all = Object.values(examples);
  const operations = new Set(all.map(({ value }) => value.operation));
  const batches = [...operations].map((operation) => {
    const members = all.filter(({ value }) => value.operation === operation);
    return [operation, batchOf(`The examples of ${operation}`, members)];
  });
  return { all: batchOf('Every example', all), ...Object.fromEntries(batches) };
}
