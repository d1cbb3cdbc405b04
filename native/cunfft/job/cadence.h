#pragma once

#include <span>

#include "cunfft/solve/curves.h"

namespace cunfft {

/// Finds whether a curve's times are evenly spaced, with or without gaps, so that its spectrum repeats within the grid.
Aliasing findAliasing(std::span<const CurvePoint> points, const FrequencyGrid& frequencies, const Device& device);

}  // namespace cunfft
