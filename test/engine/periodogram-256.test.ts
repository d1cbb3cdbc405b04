import { vi } from 'vitest';
import { describeScreening } from './periodogram-screening.js';

// A process settles on its SIMD kernels once.
vi.stubEnv('NFFT_SIMD_BITS', '256');
describeScreening();
