#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

struct InverseRequest {
  /// The adjoint that gives the right sides, with its sign. Its batch leaves out the coils.
  TransformRequest adjoint;
  std::optional<ArrayFile> sensitivities;
  int64_t iterations = 0;
  double regularization = 0;
  /// Left out, it is as small as the solver's precision allows.
  std::optional<double> residual;
  /// Takes the residual after each of the `iterations`, and NaN for those not run.
  std::optional<OutputFile> residuals;
};

struct InverseResult {
  JobResult job;
  bool toeplitz = false;
  /// The one that it aimed at.
  double residual = 0;
  /// The largest of the batch, after each step.
  std::vector<double> residuals;
  bool converged = true;
};

InverseResult runInverse(Context& context, const InverseRequest& request);

}  // namespace cunfft
