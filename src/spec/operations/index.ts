import { adjoint } from './adjoint.js';
import { density } from './density.js';
import { forward } from './forward.js';
import { inverse } from './inverse.js';
import { periodogram } from './periodogram.js';
import { type3 } from './type3.js';

/** Every operation. Validation, types, openapi.yaml and the workers all follow this list. */
export const operations = [forward, adjoint, type3, density, inverse, periodogram] as const;
