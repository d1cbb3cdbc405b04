#pragma once

#include "cunfft/nodes/period.h"

namespace cunfft {

/// Where a node's window lies on one axis of the grid.
struct Position {
  /// The first of its cells, in [0, cells); the rest follow, and wrap around.
  int64_t firstCell;
  /// The node's offset from the middle of its cells, in [-1/2, 1/2].
  double offset;
};

/// Nodes as the caller gave them: rows of finite coordinates.
struct NodeView {
  const void* values = nullptr;
  Precision precision = Precision::float64;
  int64_t count = 0;
  int rowLength = 1;
  /// By axis of the transform, which leaves out the caller's axes of one mode.
  std::array<int, maxDims> column = {0, 1, 2};
  std::array<Period, maxDims> period;

  NodeView part(Range nodes) const {
    NodeView part = *this;
    part.values = static_cast<const std::byte*>(values) + nodes.first * rowLength * realBytes(precision);
    part.count = nodes.count;
    return part;
  }

  CUNFFT_PORTABLE double coordinate(int64_t node, int axis) const {
    const int64_t at = node * rowLength + column[axis];
    if (precision == Precision::float32) return static_cast<const float*>(values)[at];
    return static_cast<const double*>(values)[at];
  }

  CUNFFT_PORTABLE Compensated cycles(int64_t node, int axis) const {
    return period[axis].cycles(coordinate(node, axis));
  }

  /// The axis must have at least `width + 2` cells.
  CUNFFT_PORTABLE Position locate(int64_t node, int axis, int64_t cells, int width) const {
    const Compensated place = times(cycles(node, axis), static_cast<double>(cells));
    const double halfSpan = 0.5 * (width - 1);
    double first = std::rint(place.high - halfSpan);
    double offset = (place.high - (first + halfSpan)) + place.low;
    const double carry = std::rint(offset);
    first += carry;
    offset -= carry;
    const auto cell = static_cast<int64_t>(first);
    return {cell < 0 ? cell + cells : cell, offset};
  }
};

}  // namespace cunfft
