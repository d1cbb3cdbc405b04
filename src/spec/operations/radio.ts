/** What `image` and `predict` have in common. */
import { type Static, type TObject, Type } from 'typebox';
import { type Precision, precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { type ArrayLayout, dataBytes, elementCount, formatShape } from '../dtype.js';
import { accuracyFields, methodFields, OneOf } from '../fields.js';
import { maxReportedSteps } from '../limits.js';
import type { JobDefaults, JobPlan } from '../operation.js';
import { Batch } from '../request.js';
import { shapeError } from '../shapes.js';
import { exactTerms } from './transform.js';

const pair = { minItems: 2, maxItems: 2 };
const PixelSize = Type.Number({ minimum: 1e-100, maximum: 2 });

export const Pixels = Type.Array(Type.Integer({ minimum: 1, maximum: 2 ** 30 }), {
  ...pair,
  description: 'The number of pixels along l and along m',
});

export const radioFields = {
  pixelSize: Type.Union([PixelSize, Type.Array(PixelSize, pair)], {
    description: 'The step in l and m from pixel to pixel, in radians at the phase centre; one number, or one for each',
  }),
  center: Type.Optional(
    Type.Array(Type.Number({ minimum: -1, maximum: 1 }), {
      ...pair,
      description: 'The l and m of the pixel (⌊N₁/2⌋, ⌊N₂/2⌋); the phase centre, (0, 0), by default',
    }),
  ),
  uvwSigns: Type.Optional(
    Type.Array(OneOf([-1, 1]), {
      minItems: 3,
      maxItems: 3,
      description: 'Factors for u, v and w, for data of another convention; (1, 1, 1) by default',
    }),
  ),
  wTerm: Type.Optional(Type.Boolean({ description: 'True by default. False takes the sky as flat, with n = 1.' })),
  divideByN: Type.Optional(Type.Boolean({ description: 'True by default. False leaves out the factor 1/n.' })),
  longBaselines: Type.Optional(
    OneOf(
      ['refuse', 'omit', 'keep'],
      'For visibilities past half a cycle a pixel: `refuse` the job, the default; `omit` them; or `keep` them, aliased',
    ),
  ),
  ...accuracyFields,
  ...methodFields,
};
type RadioSpec = Static<TObject<typeof radioFields>>;

export const radioRequest = {
  filled: ['center', 'uvwSigns', 'wTerm', 'divideByN', 'longBaselines', 'precision', 'method'],
  derived: { modes: Pixels, pixelSize: Type.Array(PixelSize, pair), batch: Batch },
} as const;

type Derived = Static<TObject<typeof radioRequest.derived>>;
type RadioRequest = Omit<RadioSpec, keyof Derived> &
  Required<Pick<RadioSpec, (typeof radioRequest.filled)[number]>> &
  Derived;

/** Their members of a job's `report`. */
export const radioReport = {
  weightSums: Type.Optional(
    Type.Array(Type.Number(), {
      description: `For \`image\` and \`predict\`: the sum of the weights in use, for each of the first ${maxReportedSteps} items. An image divided by it is in flux per beam.`,
    }),
  ),
  longBaselines: Type.Optional(
    Type.Integer({ description: 'For `image` and `predict`: the visibilities past half a cycle a pixel, if any' }),
  ),
  pixelsBeyondHorizon: Type.Optional(
    Type.Integer({
      description: 'For `image` and `predict`: the pixels that are not on the sky and count as 0, if any',
    }),
  ),
};

/** The rows and the channels. */
export function visibilityAxes({ uvw, channels }: Record<'uvw' | 'channels', ArrayLayout>): number[] {
  if (uvw.shape.length !== 2 || uvw.shape[1] !== 3) throw shapeError('uvw', '(rows, 3), in metres', uvw);
  if (channels.shape.length > 1) throw shapeError('channels', '(channels,), in Hz', channels);
  return [uvw.shape[0], elementCount(channels.shape)];
}

interface Observation {
  /** The shape of the visibilities, which ends in their rows and channels. */
  shape: number[];
  modes: number[];
  /** The input whose type sets the precision. */
  data: Pick<ArrayLayout, 'descr'>;
  weights: ArrayLayout | undefined;
  flags: ArrayLayout | undefined;
}

function checkPerVisibility(name: string, array: ArrayLayout | undefined, shape: number[]): void {
  const allowed = new Set([formatShape(shape), formatShape(shape.slice(-2))]);
  if (array && !allowed.has(formatShape(array.shape))) {
    throw shapeError(name, `${[...allowed].join(' or ')}, one for each visibility`, array);
  }
}

/** The parts of a plan that do not depend on the direction. `terms` is the length of one output's exact sum. */
export function planRadio(
  spec: RadioSpec,
  { shape, modes, data, weights, flags }: Observation,
  { terms, outputs }: { terms: number; outputs: number },
  defaults: JobDefaults,
): Omit<JobPlan<RadioRequest>, 'outputs'> & Required<Pick<JobPlan, 'direct'>> {
  checkPerVisibility('weights', weights, shape);
  checkPerVisibility('flags', flags, shape);
  const { pixelSize, center = [0, 0], uvwSigns = [1, 1, 1], wTerm = true, divideByN = true } = spec;
  const { longBaselines = 'refuse', method = 'fast', verify = 0 } = spec;
  const precision: Precision = resolvePrecision(spec, data, defaults);
  const tolerance = resolveTolerance(spec, precision);
  const batch = elementCount(shape.slice(0, -2));
  return {
    request: {
      modes,
      pixelSize: typeof pixelSize === 'number' ? [pixelSize, pixelSize] : pixelSize,
      center,
      uvwSigns,
      wTerm,
      divideByN,
      longBaselines,
      batch,
      precision,
      ...(method === 'fast' && { tolerance }),
      method,
      ...(verify > 0 && { verify }),
    },
    direct: exactTerms(spec, terms, batch * outputs),
    leastMemory: { field: 'modes', bytes: dataBytes({ descr: precisions[precision].complex, shape: modes }) },
    // The number of planes depends on the values, and at worst every term is summed.
    weight: batch * terms * outputs,
  };
}
