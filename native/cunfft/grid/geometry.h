#pragma once

// What the planner and the back ends' kernels agree on.

#include <memory>

#include "cunfft/window/window.h"

namespace cunfft {

/// A plan takes at most this many nodes, so that 32 bits index them. Jobs with more are split.
inline constexpr int64_t maxPlanNodes = (int64_t{1} << 31) - 4096;

/// The planner's choice. Both directions use the same one, so they are each other's adjoints to rounding.
struct Geometry {
  /// From 1 to 3. The arrays' first `dims` entries count; the last of those is the fastest axis.
  int dims = 1;
  /// At least 2 on each axis.
  Shape modes = {1, 1, 1};
  /// At least the window's width + 2 on each axis.
  Shape grid = {1, 1, 1};
  std::shared_ptr<const Window> window;
  /// The type of the samples, weights, modes and grids in the device's memory.
  Precision arithmetic = Precision::float64;
  /// For an adjoint alone: the samples are real rows, and so is the grid.
  bool realSamples = false;

  int width() const { return window->taps.width; }
};

/// Of one grid without gaps.
inline size_t bytesOfGrid(const Geometry& geometry) {
  return volume(geometry.grid) * realBytes(geometry.arithmetic) * (geometry.realSamples ? 1 : 2);
}

/// Where the cells of complex grids lie in a device's memory, in complex values.
struct GridStrides {
  int64_t rows;
  int64_t rowCells;
  int64_t rowPitch;
  int64_t planePitch;
  int64_t vectorPitch;

  /// Of the cell with this index in C order.
  CUNFFT_PORTABLE int64_t offsetOf(int64_t cell) const {
    if (cell < rowCells) return cell;
    const int64_t row = cell / rowCells;
    return row / rows * planePitch + row % rows * rowPitch + cell % rowCells;
  }

  /// False for the gaps, which hold anything.
  CUNFFT_PORTABLE bool isCell(int64_t offset) const {
    if (offset < rowCells) return true;
    const int64_t inPlane = offset % planePitch;
    return inPlane / rowPitch < rows && inPlane % rowPitch < rowCells;
  }
};

struct Workload {
  /// From 1 to `maxPlanNodes`.
  int64_t nodes = 0;
  int64_t batch = 1;
  /// How many rounded additions in a row one cell can bear, were all nodes to fall on it.
  int64_t safeAdditions = 0;
  /// About what share of the grid the nodes cover.
  double coverage = 1;
  /// About how many nodes reach the busiest cell, if they are known to crowd.
  int64_t crowdedNodes = 0;
  /// Whether samples that are neighbours in memory are mostly neighbours on the grid.
  bool inRuns = false;
  /// Whether its sums must not depend on the order in which threads run.
  bool repeatable = false;
  /// Whether the caller has a grid for each vector anyway, so that the whole batch is one pass.
  bool hasAllGrids = false;
};

/// Upper estimates for the grid's busiest cell, from which the plan judges whether single precision holds.
struct Crowding {
  /// The nodes that reach it.
  int64_t nodes = 0;
  /// The longest chain of additions, each rounded to the plan's arithmetic, that its sum goes through.
  int64_t additions = 0;
};

}  // namespace cunfft
