#pragma once

#include "cunfft/nodes/period.h"

namespace cunfft {

/// Where a pixel points.
struct Bearing {
  /// n − 1, which w multiplies.
  double height = 0;
  /// What the pixel's value is multiplied by: 1/n, or 1, or 0 beyond the horizon.
  double gain = 0;
};

/// An image's pixels as directions. Its first axis is l and its second is m.
struct Sky {
  /// A pixel with a smaller n² lies on the horizon, but for the rounding of the pixel size.
  static constexpr double leastSquaredN = 1e-14;

  int64_t pixels[2];
  double pixelSize[2];
  double center[2];
  bool wTerm;
  bool divideByN;

  CUNFFT_PORTABLE int64_t count() const { return pixels[0] * pixels[1]; }

  /// l or m.
  CUNFFT_PORTABLE double cosine(int axis, int64_t index) const {
    return center[axis] + static_cast<double>(index - pixels[axis] / 2) * pixelSize[axis];
  }

  CUNFFT_PORTABLE Bearing bearing(int64_t row, int64_t column) const {
    if (!wTerm) return {0, 1};
    const double l = cosine(0, row);
    const double m = cosine(1, column);
    const double squaredSine = l * l + m * m;
    // Near the horizon the subtraction cancels, and needs the digits that the squares have lost.
    const double squaredN =
        squaredSine < 0.75 ? 1 - squaredSine : leftOfOne(plus(squaredCosine(0, row), squaredCosine(1, column)));
    if (squaredN < leastSquaredN) return {};
    const double n = std::sqrt(squaredN);
    return {-squaredSine / (1 + n), divideByN ? 1 / n : 1};
  }

 private:
  CUNFFT_PORTABLE Compensated squaredCosine(int axis, int64_t index) const {
    const Compensated offset = times({pixelSize[axis], 0}, static_cast<double>(index - pixels[axis] / 2));
    const Compensated exact = plus({center[axis], 0}, offset);
    return times({exact.high, 2 * exact.low}, exact.high);
  }

  static CUNFFT_PORTABLE double leftOfOne(Compensated value) { return (1 - value.high) - value.low; }
};

/// What part of the sphere an image covers.
struct SkyExtent {
  /// The range of n − 1 over the pixels on the sky.
  double lowest = 0;
  double highest = 0;
  int64_t pixelsBeyondHorizon = 0;
};

/// Throws if the middle pixel is not on the sky.
SkyExtent extentOf(const Sky& sky);

}  // namespace cunfft
