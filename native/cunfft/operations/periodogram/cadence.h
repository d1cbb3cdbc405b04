#pragma once

#include <span>

#include "cunfft/operations/periodogram/curves.h"

namespace cunfft {

/// Finds whether a curve's times are evenly spaced, with or without gaps, so that its spectrum repeats within the grid.
Aliasing findAliasing(const Curve& curve, std::span<const double> times, std::span<const double> weights, int harmonics,
                      Context& context);

}  // namespace cunfft
