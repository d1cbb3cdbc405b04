#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

struct InverseRequest {
  /// The adjoint that gives the right sides, with its sign. Its batch leaves out the coils.
  TransformRequest adjoint;
  std::optional<ArrayFile> sensitivities;
  int64_t iterations = 0;
  double regularization = 0;
  double residual = 0;
};

struct InverseResult {
  JobResult job;
  bool toeplitz = false;
  /// The largest of the batch, after each step.
  std::vector<double> residuals;
  bool converged = true;
};

InverseResult runInverse(Context& context, const InverseRequest& request);

}  // namespace cunfft
