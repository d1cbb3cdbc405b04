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

/// A solver's result, and its `timeLessTransfers`.
template <class Result>
struct WholeBenchmark {
  Result job;
  double milliseconds = 0;
};

/// The median time of `run`, less what it passes through `Context::transfer`.
double timeLessTransfers(Context& context, int repeats, const Device::Work& run);

}  // namespace cunfft
