#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

/// Medians of the host's clock, from the first call until the device is idle, with the data already on it.
struct BenchmarkResult {
  JobResult job;
  double executeMilliseconds = 0;
  double withNodesMilliseconds = 0;
};

/// Runs the job, then times it. The result's device steps are those of one more warm run with nodes.
BenchmarkResult benchmarkTransform(Context& context, const TransformRequest& request, int repeats);

}  // namespace cunfft
