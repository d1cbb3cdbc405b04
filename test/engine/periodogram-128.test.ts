import { vi } from 'vitest';
import { describeScreening } from './periodogram-screening.js';

// A process settles on its SIMD kernels once. With these, the fits run on single doubles, as they do on a GPU.
vi.stubEnv('NFFT_SIMD_BITS', '128');
describeScreening();
