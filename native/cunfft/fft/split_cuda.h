#pragma once

#include "cunfft/fft/pass_cuda.h"
#include "cunfft/grid/geometry.h"

namespace cunfft {

/// The two or three passes of a 1D transform that is too long for one. None if it does not split well.
std::vector<Schedule> scheduleSplit(const CudaDevice& device, const Geometry& geometry);

}  // namespace cunfft
