#pragma once

#include "cunfft/operations/periodogram/grid_rule.h"

namespace cunfft {

/// Where a curve's points go, in the form that `Curves` describes.
struct PointColumns {
  double* times;
  double* weights;
  double* values;
};

/// Its points and those of its bands are counted from its own first.
struct PreparedCurve {
  Curve curve;
  std::vector<Band> bands;
};

/// Checks one curve, and brings it to the form that the stages take. Throws if it has no periodogram.
PreparedCurve prepareCurve(Context& context, const PeriodogramRequest& request, const GridRule& grids,
                           CurveColumns columns, PointColumns target);

}  // namespace cunfft
