#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

struct DensityRequest {
  std::vector<int64_t> modes;
  ArrayFile nodes;
  NodeUnits units;
  int64_t iterations = 0;
  OutputFile output;
};

JobResult runDensity(Context& context, const DensityRequest& request);

}  // namespace cunfft
