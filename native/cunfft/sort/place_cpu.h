#pragma once

#include "cunfft/nodes/node_view.h"
#include "cunfft/sort/tiling_cpu.h"

namespace cunfft {

/// The first cell of a node's window, within its tile.
struct Place {
  uint16_t cell;
  uint8_t row;
  uint8_t plane;

  /// On the slowest axis, which pencils run along.
  template <int Dims>
  int along() const {
    return Dims == 3 ? plane : row;
  }
};

/// Where some consecutive nodes belong.
struct alignas(64) Placement {
  static constexpr int capacity = 256;

  int32_t tiles[capacity];
  /// The bits of a `Place`.
  int32_t places[capacity];
  /// As in `Position`, by the problem's own axes.
  double offsets[maxDims][capacity];
};

void placeNodes(const NodeView& nodes, const Tiling& tiling, Range range, Placement& placement);

}  // namespace cunfft
