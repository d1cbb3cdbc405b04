import { adjoint } from './adjoint.js';
import { density } from './density.js';
import { forward } from './forward.js';
import { image } from './image.js';
import { inverse } from './inverse.js';
import { normal } from './normal.js';
import { periodogram } from './periodogram.js';
import { predict } from './predict.js';
import { type3 } from './type3.js';

/** Every operation. Validation, types, openapi.yaml and the workers all follow this list. */
export const operations = [forward, adjoint, normal, type3, density, inverse, periodogram, image, predict] as const;
