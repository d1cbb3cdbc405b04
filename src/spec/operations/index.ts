import { adjoint } from './adjoint.js';
import { forward } from './forward.js';

/** Every operation. Validation, types, openapi.yaml and the workers all follow this list. */
export const operations = [forward, adjoint] as const;
