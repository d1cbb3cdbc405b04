#pragma once

#include <cmath>

#include "cunfft/core/types.h"

namespace cunfft {

/// A visibility's baseline, in wavelengths.
struct Uvw {
  double u;
  double v;
  double w;

  /// −1 if the baseline must be reversed to make w positive, and else 1.
  CUNFFT_PORTABLE double orientation() const { return std::copysign(1.0, w); }
  /// The phase of a direction, given by its l, m and n − 1.
  CUNFFT_PORTABLE double cyclesAt(double l, double m, double height) const { return u * l + v * m - w * height; }
};

/// Some rows of an observation. A visibility's index is row · channels + channel.
struct Baselines {
  /// (rows, 3).
  const double* metres = nullptr;
  /// The wavelengths in a metre, for each channel.
  const double* wavenumbers = nullptr;
  int64_t rows = 0;
  int64_t channels = 0;

  CUNFFT_PORTABLE int64_t count() const { return rows * channels; }

  CUNFFT_PORTABLE Uvw at(int64_t row, int64_t channel) const {
    const double wavenumber = wavenumbers[channel];
    return {metres[3 * row] * wavenumber, metres[3 * row + 1] * wavenumber, metres[3 * row + 2] * wavenumber};
  }

  CUNFFT_PORTABLE Uvw at(int64_t visibility) const { return at(visibility / channels, visibility % channels); }
};

}  // namespace cunfft
