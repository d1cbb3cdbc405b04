#pragma once

// Forecasts for the GPU's stages, in seconds.

#include "cunfft/fft/pass_cuda.h"
#include "cunfft/sort/tiling_cuda.h"

namespace cunfft {

/// Spreading or interpolation of the whole batch, as a mean of the two. Without a tiling, by the general kernels.
double convolutionSeconds(const CudaDevice& device, const Geometry& geometry, const Workload& workload,
                          const std::optional<Tiling>& tiling);

double sortSeconds(const CudaDevice& device, const Tiling& tiling, const Workload& workload);

/// For one vector. Without passes, by cuFFT.
double fourierSeconds(const CudaDevice& device, const Geometry& geometry, const std::vector<Schedule>& passes);

}  // namespace cunfft
