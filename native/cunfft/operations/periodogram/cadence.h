#pragma once

#include <span>

#include "cunfft/operations/periodogram/curves.h"

namespace cunfft {

/// Finds whether a curve's times are evenly spaced, with or without gaps, so that its spectrum repeats within the grid.
Aliasing findAliasing(std::span<const CurvePoint> points, const FrequencyGrid& frequencies, Context& context);

}  // namespace cunfft
