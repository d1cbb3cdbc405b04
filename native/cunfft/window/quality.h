#pragma once

#include <algorithm>
#include <complex>
#include <numbers>
#include <vector>

#include "cunfft/window/window.h"

namespace cunfft {

inline WindowQuality measureQuality(const Window& window) {
  using Wide = long double;
  constexpr int intervals = 256;
  constexpr int offsetCount = 17;
  const int width = window.taps.width;

  // The taps are symmetric, so offsets from 0 to 1/2 stand for all.
  double offsets[offsetCount];
  for (int which = 0; which < offsetCount; ++which) offsets[which] = 0.5 * which / (offsetCount - 1);
  std::vector<std::vector<double>> taps(offsetCount, std::vector<double>(width));
  window.taps.evaluate(offsets, [&](int which, int tap, double value) { taps[which][tap] = value; });

  WindowQuality quality;
  double meanSquareError[offsetCount] = {};
  double meanSquareRollOff = 0;
  for (int point = 0; point <= intervals; ++point) {
    const double weight = (point == 0 || point == intervals ? 0.5 : 1.0) / intervals;
    const double frequency = point / (2.0 * intervals * window.oversampling);
    const double rollOff = window.rollOff(frequency);
    meanSquareRollOff += weight * rollOff * rollOff;

    const Wide angle = 2 * std::numbers::pi_v<Wide> * frequency;
    const auto cellStep = std::polar<Wide>(1, angle);
    const auto offsetStep = std::polar<Wide>(1, angle * offsets[1]);
    auto exact = std::polar<Wide>(1, angle * (width - 1) / 2);
    for (int which = 0; which < offsetCount; ++which, exact *= offsetStep) {
      std::complex<Wide> wave = 0;
      for (int tap = width - 1; tap >= 0; --tap) wave = wave * cellStep + Wide(taps[which][tap]);
      const auto squareError = static_cast<double>(std::norm(wave * Wide(rollOff) - exact));
      meanSquareError[which] += weight * squareError;
      quality.peakError = std::max(quality.peakError, std::sqrt(squareError));
    }
  }
  quality.error = std::sqrt(*std::ranges::max_element(meanSquareError));

  double energy = 0;
  for (const double tap : taps[0]) energy += tap * tap;
  quality.noiseGain = std::max(1.0, std::sqrt(meanSquareRollOff * energy));
  quality.peakGain = std::max(1.0, window.rollOff(0.5 / window.oversampling) * std::sqrt(energy));
  return quality;
}

}  // namespace cunfft
