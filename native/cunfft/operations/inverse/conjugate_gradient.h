#pragma once

#include "cunfft/operations/inverse/solver.h"

namespace cunfft {

/// Minimises the quadratic by conjugate gradients. A system stops at the rule's residual, at the residual that rounding
/// allows, or on curvature that is not positive or, below the trusted residual, far flatter than any before. In single
/// precision it throws NeedsDouble if values near the ends of the range.
Solutions solveByConjugateGradients(Quadratic problem, StoppingRule rule, const AfterStep& afterStep);

}  // namespace cunfft
