#pragma once

// Light curves as the periodogram's stages take them, and what those stages share.

#include "cunfft/device/context.h"
#include "cunfft/nodes/period.h"

namespace cunfft {

/// The frequencies start + k·step.
struct FrequencyGrid {
  double start = 0;
  double step = 0;
  int64_t count = 0;

  CUNFFT_PORTABLE Compensated at(int64_t index) const {
    return plus({start, 0}, times({step, 0}, static_cast<double>(index)));
  }
};

/// A curve's weights add up to 1, and under them its values have the mean 0 and the variance 1.
struct CurvePoint {
  /// Less a shift that is exact, and leaves it within a few spans of 0.
  double time;
  double weight;
  double value;
  /// Within its batch.
  int64_t curve;
};

/// Evenly spaced times cannot tell a frequency f from its aliases, n·rate ± f.
struct Aliasing {
  /// The reciprocal of the cadence, or 0 if the grid holds no aliases.
  double rate = 0;
  /// Up to this frequency aliases are sure to tie. Above it, their powers must show that they do.
  double tiesUpTo = 0;
  /// The share of a peak's power that can be lost because its top falls between two frequencies of the grid.
  double samplingLoss = 0;
  /// The same share, if the top is that of a parabola through the three nearest powers.
  double parabolaLoss = 0;
  /// A frequency of the grid stands for those within this many steps: 1, or fewer if the peaks are narrower.
  double peakSteps = 0;
};

struct Curve {
  /// Of its batch's points.
  Range points;
  int64_t heaviest = 0;
  /// Two times this close to a whole number of periods apart are in phase, as far as their doubles tell.
  double timeRounding = 0;
  /// Half the χ² of a constant.
  double psdScale = 0;
  Aliasing aliasing = {};
  bool failed = false;
};

/// Curves in a device's memory.
struct CurveBatch {
  /// Also on the host.
  std::vector<Curve> list;
  Buffer curves;
  Buffer points;

  int64_t size() const { return std::ssize(list); }
  int64_t longest() const {
    int64_t longest = 0;
    for (const Curve& curve : list) longest = std::max(longest, curve.points.count);
    return longest;
  }
};

/// The covariances of two waves that span a sinusoid's fit, with each other and with the values.
struct Covariances {
  double firstFirst;
  double secondSecond;
  double firstSecond;
  double valueFirst;
  double valueSecond;

  CUNFFT_PORTABLE double determinant() const { return firstFirst * secondSecond - firstSecond * firstSecond; }

  /// The share of the variance that the fit explains.
  CUNFFT_PORTABLE double explained() const {
    return (secondSecond * valueFirst * valueFirst + firstFirst * valueSecond * valueSecond -
            2 * firstSecond * valueFirst * valueSecond) /
           determinant();
  }
};

/// Rows of powers, one for each curve of a batch, and a list of the places that await an exact fit.
struct Spectra {
  FrequencyGrid frequencies;
  Normalization normalization;
  const Curve* curves;
  double* powers;
  uint32_t* pending;
  uint32_t* pendingCount;

  CUNFFT_PORTABLE void set(int64_t curve, int64_t index, double explained) const {
    // Just under 1, so that a perfect fit stays finite in every normalization.
    double power = explained > 0 ? (explained < 1 ? explained : 1 - 0x1p-53) : 0;
    if (normalization == Normalization::model) power /= 1 - power;
    if (normalization == Normalization::log) power = -std::log1p(-power);
    if (normalization == Normalization::psd) power *= curves[curve].psdScale;
    powers[curve * frequencies.count + index] = power;
  }

  /// What `set` was given.
  CUNFFT_PORTABLE double explained(int64_t curve, int64_t index) const {
    const double power = powers[curve * frequencies.count + index];
    if (normalization == Normalization::model) return power / (1 + power);
    if (normalization == Normalization::log) return -std::expm1(-power);
    return normalization == Normalization::psd ? power / curves[curve].psdScale : power;
  }
};

}  // namespace cunfft
