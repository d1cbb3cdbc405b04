import { describeCpuKernels } from './cpu-kernels.ts';

describeCpuKernels(256, ['AVX3']);
