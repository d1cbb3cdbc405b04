import { describeCpuKernels } from './cpu-kernels.ts';

describeCpuKernels(128, ['AVX2', 'AVX3']);
