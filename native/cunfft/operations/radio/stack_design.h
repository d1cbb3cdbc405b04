#pragma once

#include "cunfft/operations/memory_budget.h"
#include "cunfft/operations/radio/observation.h"
#include "cunfft/plan/cache.h"
#include "cunfft/plan/planner.h"

namespace cunfft {

/// The most planes that one call of a gridder serves, as the vectors of a batch. Fewer go in powers of two.
inline constexpr int mostPlanesInCall = 4;

/// The planes of constant w. The range of |w| is cut into bins, and bin b reaches the planes b to b + width − 1.
struct WAxis {
  double least = 0;
  double spacing = 1;
  int64_t bins = 1;
  int width = 1;
  /// The middle of the image's range of n − 1. The planes carry only what is left of it, which halves their number.
  double middleHeight = 0;

  /// In bins, from the start of the first.
  CUNFFT_PORTABLE double positionOf(double w) const { return (std::fabs(w) - least) / spacing; }
  double wOf(int64_t plane) const { return least + (static_cast<double>(plane) + 1 - 0.5 * width) * spacing; }
};

struct StackProblem {
  Sky sky;
  SkyExtent extent;
  Survey survey;
  Precision output;
  /// The narrowest arithmetic to consider.
  Precision arithmetic;
  double tolerance;
  /// That of a plane, where an earlier design found more than it could bear.
  Crowding crowding;

  /// Names all that the design depends on.
  std::string key() const;
};

struct StackDesign {
  /// Of one plane.
  Geometry geometry;
  WAxis axis;
  /// Null if one plane will do.
  std::shared_ptr<const Window> wWindow;
  RoundingBudget rounding;
  /// A plane's grid, its workspace and its modes.
  double planeBytes = 0;
  double seconds = 0;

  Precision arithmetic() const { return geometry.arithmetic; }
  /// Tells it from other designs for the same observation.
  std::string key() const;
  /// That of a gridder for some nodes of one bin, where so many planes have their grids at a time.
  Workload workloadOf(int64_t nodes, int planesAtOnce = 1) const;
};

/// The cheapest windows and grid that meet the tolerance, or nothing where the exact sum is cheaper. A design serves
/// both directions and any batch, so that `predict` is the adjoint of `image`, and all share their sorted nodes.
std::optional<StackDesign> designStack(const Device& device, Cache& cache, const StackProblem& problem);

}  // namespace cunfft
