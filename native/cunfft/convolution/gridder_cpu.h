#pragma once

#include "cunfft/convolution/gridder.h"

namespace cunfft {

std::unique_ptr<Gridder> makeCpuGridder(const Geometry& geometry, const Workload& workload, int threads);

}  // namespace cunfft
