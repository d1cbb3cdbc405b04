#pragma once

#include "cunfft/sort/tiling_cpu.h"

namespace cunfft {

/// Where some consecutive nodes belong.
struct alignas(64) Placement {
  static constexpr int capacity = 256;

  /// Among all tiles' bins.
  int32_t bins[capacity];
  /// The first cell of the node's window, in its tile's private copy.
  int32_t places[capacity];
  /// As in `Position`, by the problem's own axes.
  double offsets[maxDims][capacity];
};

void placeNodes(const NodeView& nodes, const Tiling& tiling, Range range, Placement& placement);

}  // namespace cunfft
