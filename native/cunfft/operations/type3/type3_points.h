#pragma once

// The steps of a type 3 transform that go point by point. Views of points have an axis for each of their columns, and
// the period of their units.

#include "cunfft/backend/backend.h"

namespace cunfft {

/// One column's range. Coordinates less `shift` are exact, and lie within `radius` of `middle`.
struct Extent {
  double shift = 0;
  double middle = 0;
  double radius = 0;
};
using Extents = std::array<Extent, maxDims>;

/// Waits for the device.
Extents extentsOf(Context& context, const NodeView& points);

/// How the points map to the first grid. With x = shift + a and k = shift + q on each axis,
///
///   k·x = k·(x's shift) + (k's shift + q's middle)·a + (q - q's middle)·a
///
/// The first two terms are factors on the targets and on the nodes. The last is small, and goes through the grid.
struct Type3Frame {
  struct Axis {
    int column = 0;
    /// The grid is periodic, and its used cells lie about this one, counted from a = 0.
    int64_t middleCell = 0;
    int64_t cells = 1;
    int64_t modes = 1;
    /// Cycles of the first grid for a unit of a, and cycles from cell to cell for a unit of q.
    Compensated nodeScale = {0, 0};
    Compensated targetScale = {0, 0};
  };

  int sign = 1;
  /// By column.
  Extents nodes;
  Extents targets;
  int dims = 0;
  std::array<Axis, maxDims> axes;
};

/// Points as the gridders take them, and the complex factor of each.
struct FramedPoints {
  Nodes points;
  Buffer factors;
};

FramedPoints frameNodes(Context& context, const Type3Frame& frame, const NodeView& nodes, Precision arithmetic);
FramedPoints frameTargets(Context& context, const Type3Frame& frame, const NodeView& targets, const Geometry& geometry);

void applyFactors(Context& context, const Buffer& factors, void* values, int64_t vectors, Precision arithmetic);

/// Copies the used cells of the first grids into rows of modes, and shifts their spectrum to the targets' middle.
void cellsToModes(Context& context, const Type3Frame& frame, const Geometry& geometry, const void* grids, void* modes,
                  int vectors);

/// The transform by its definition, on rows of Complex<double>. `targets` may be a selection.
void sumType3(Context& context, const NodeView& nodes, const NodeView& targets, int sign, const void* samples,
              void* values, int64_t vectors);

}  // namespace cunfft
