import { openapiYaml } from '../api/document.js';
import { requestsHeader, specHeader } from './native.js';
import { pythonModule } from './python.js';

/** Every file that follows from src/spec, by its path in the project. They are committed, and a test keeps them current. */
export const generatedFiles: Record<string, () => string | Promise<string>> = {
  'openapi.yaml': openapiYaml,
  'native/cunfft/core/spec_generated.h': specHeader,
  'native/cunfft/operations/requests_generated.h': requestsHeader,
  'clients/python/src/nfft_service/spec_generated.py': pythonModule,
};
