#pragma once

#include "cunfft/core/types.h"

namespace cunfft {

/// Taylor's series of cos(πx) for an even `Power`, and of sin(πx) for an odd one: its terms from that power up to
/// `Last`, divided by the first one's power of x. `factor` is the first one's coefficient, and a constant.
template <int Power, int Last, class Real>
[[gnu::always_inline]] inline Real taylorSeries(Real square, double factor) {
  if constexpr (Power + 2 > Last) {
    return static_cast<Real>(factor);
  } else {
    const double next = -factor * pi * pi / ((Power + 1) * (Power + 2));
    return static_cast<Real>(factor) + square * taylorSeries<Power + 2, Last>(square, next);
  }
}

/// exp(2πi · cycles) within a few roundings of a Real, for under 2⁵¹ cycles.
/// Unlike `unitPhasor` it has no call or branch on a CPU, so that loops over it are vectorised.
template <class Real>
CUNFFT_PORTABLE inline Complex<Real> quickPhasor(double cycles) {
#ifdef __CUDA_ARCH__
  Complex<Real> phasor;
  const auto halfCycles = static_cast<Real>(2 * (cycles - rint(cycles)));
  if constexpr (sizeof(Real) == 4) {
    sincospif(halfCycles, &phasor.im, &phasor.re);
  } else {
    sincospi(halfCycles, &phasor.im, &phasor.re);
  }
  return phasor;
#else
  // A double of this size has no fraction, so adding it rounds to whole cycles.
  constexpr double rounder = 0x1.8p52;
  constexpr int last = sizeof(Real) == 4 ? 13 : 21;
  const auto x = static_cast<Real>(cycles - ((cycles + rounder) - rounder));
  // Of half the angle, where the series are short.
  const Real cosine = taylorSeries<0, last>(x * x, 1);
  const Real sine = x * taylorSeries<1, last>(x * x, pi);
  return {(cosine - sine) * (cosine + sine), 2 * sine * cosine};
#endif
}

}  // namespace cunfft
