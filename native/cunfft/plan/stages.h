#pragma once

// What the shared planner and the back ends' kernels agree on.

#include <memory>
#include <string>

#include "cunfft/nodes/nodes.h"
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
};

/// A back end's forecast for one geometry.
struct Cost {
  /// To sort the nodes once and transform the batch once, as a mean of the two directions.
  double seconds = 0;
  /// What the gridder holds while it sorts, apart from the caller's nodes.
  size_t nodeBytes = 0;
  /// The grid and workspace of one vector.
  size_t vectorBytes = 0;
  /// How many vectors should go through the stages together.
  int vectorsPerPass = 1;
};

/// Upper estimates for the grid's busiest cell, from which the plan judges whether single precision holds.
struct Crowding {
  /// The nodes that reach it.
  int64_t nodes = 0;
  /// The longest chain of additions, each rounded to the plan's arithmetic, that its sum goes through.
  int64_t additions = 0;
};

/// Moves values between the nodes and the oversampled grids. Samples are `vectors` complex rows in the caller's order.
/// The grids' layout is the back end's own. The plan times these calls.
class Gridder {
 public:
  virtual ~Gridder() = default;

  /// Replaces the nodes with as many new ones.
  virtual void setNodes(const Nodes& nodes) = 0;
  virtual Crowding crowding() = 0;
  /// Overwrites the grids. `weights` is one real row, or null.
  virtual void spread(const void* samples, const void* weights, void* grids, int vectors) = 0;
  virtual void interpolate(const void* grids, void* samples, int vectors) = 0;

  virtual const char* name() const = 0;
  /// False if `setNodes` only keeps the nodes.
  virtual bool sorts() const = 0;
  /// The device's memory that it keeps between calls.
  virtual size_t bytes() const = 0;

  /// Each sorted node's place among the samples, in the device's memory. Null if `withOrder` is not on offer.
  virtual const uint32_t* order() const { return nullptr; }
  /// A gridder that shares these sorted nodes, and finds their samples at other places. The caller keeps `order` alive.
  virtual std::unique_ptr<Gridder> withOrder(uint32_t* /*order*/) const { return nullptr; }
};

/// Moves values between the grids and the modes: the FFT, with the roll-off. It times its own steps.
///
///   toModes:  modes[k] = rollOff(k / n) · Σ_l grid[l] · exp(sign · 2πi k·l / n)
///   toGrids:  grid[l]  = Σ_k rollOff(k / n) · modes[k] · exp(sign · 2πi k·l / n)
class Fourier {
 public:
  virtual ~Fourier() = default;

  virtual size_t gridBytes(int vectors) const = 0;
  /// May destroy the grids.
  virtual void toModes(void* grids, void* modes, int vectors, Convention convention) = 0;
  virtual void toGrids(const void* modes, void* grids, int vectors, Convention convention) = 0;
  /// The device's memory that it keeps between calls.
  virtual size_t bytes() const = 0;
};

}  // namespace cunfft
