#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

struct StoppingRule {
  int64_t steps;
  double residual;
  /// The relative residual down to which rounding is known to play no part.
  double trustedResidual;
  /// Whether to throw NeedsDouble if a system stops in single precision, and is too ill-conditioned for that.
  bool widens;
};

/// Rounding leaves a part of b, of about this many roundings, that a singular N cannot reach. Steps that chase it blow
/// the solution up.
inline constexpr double unreachableRoundings = 8;

struct Solutions {
  Buffer values;
  /// The largest relative residual after each step.
  std::vector<double> residuals;
  bool converged = false;
};

/// Solves (N + λI) x = b for each row b of `rightSides`, by conjugate gradients from zero. A system stops at the rule's
/// residual, at the residual that rounding allows, or on curvature that is not positive or, below the trusted residual,
/// far flatter than any before. In single precision it throws NeedsDouble if values near the ends of the range.
Solutions solveByConjugateGradients(const NormalOperator& normal, double regularization, Buffer rightSides,
                                    StoppingRule rule, const std::function<void(int64_t done)>& afterStep);

}  // namespace cunfft
