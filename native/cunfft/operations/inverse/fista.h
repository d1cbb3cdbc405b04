#pragma once

#include "cunfft/operations/inverse/penalty.h"
#include "cunfft/operations/inverse/solver.h"

namespace cunfft {

/// The right side, three iterates, and N times each.
inline constexpr double fistaImageCopies = 7;

/// Minimises the quadratic plus weight · R(x) by accelerated proximal gradients (FISTA), with one application of N in
/// each step. N must have no negative eigenvalue. The residual is the length of a step, over the step size, relative
/// to the right side: without R, that is the normal equations' residual.
Solutions solveByFista(Quadratic problem, Penalty& penalty, double weight, StoppingRule rule,
                       const AfterStep& afterStep);

}  // namespace cunfft
