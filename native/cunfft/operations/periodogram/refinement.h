#pragma once

#include "cunfft/operations/periodogram/peaks.h"

namespace cunfft {

struct CurvePeak {
  int64_t curve;
  Peak* peak;
};

/// Moves each peak to the top of the power between its two neighbours on the grid, and never past the grid's ends.
/// Its share then falls short of that top's by less than `tolerance`.
void refinePeaks(Context& context, const CurveBatch& batch, std::span<const CurvePeak> peaks, double tolerance);

}  // namespace cunfft
