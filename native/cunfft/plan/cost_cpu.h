#pragma once

#include <vector>

#include "cunfft/plan/stages.h"

namespace cunfft {

std::vector<int64_t> cpuGridSizes(int64_t least);
Cost estimateOnCpu(const Geometry& geometry, const Workload& workload, int threads);
double secondsPerTermOnCpu(int threads);

}  // namespace cunfft
