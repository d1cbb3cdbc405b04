#pragma once

#include "cunfft/arrays/store.h"
#include "cunfft/operations/requests_generated.h"
#include "cunfft/operations/transform_inputs.h"

namespace cunfft {

/// A forward or an adjoint, with its arrays open.
struct TransformJob {
  TransformJob(Context& context, Cache& cache, const ForwardRequest& request);
  TransformJob(Context& context, Cache& cache, const AdjointRequest& request);

  TransformInputs inputs;
  Problem problem;
  /// Of the direction that is asked for.
  Convention convention;
  Output output;
  int64_t verify;
};

Result runTransform(Context& context, Cache& cache, const TransformJob& job);

}  // namespace cunfft
