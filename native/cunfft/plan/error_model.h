#pragma once

#include "cunfft/plan/planner.h"

namespace cunfft {

/// What the errors of a plan may add up to, so that a measured error stays under the tolerance.
double errorTarget(const Problem& problem);

/// The relative error that a window of this quality causes on noise-like data.
double windowError(const Problem& problem, const WindowQuality& quality);

/// The most by which the window, and the rounding in the grid, change one term of the sum: that of the worst mode at
/// the worst node.
double worstWindowError(int dims, const WindowQuality& quality);
double worstRoundingError(const Geometry& geometry);

RoundingBudget roundingBudget(const Geometry& geometry, double target);

/// Whether the rounding in the FFT and in the sums keeps to its share of the budget.
bool roundingFits(const Problem& problem, const Geometry& geometry, const RoundingBudget& budget);

/// Whether the geometry meets the problem's tolerance: in the norm on noise, and for each mode at each node.
bool meetsTolerance(const Problem& problem, const Geometry& geometry);

}  // namespace cunfft
