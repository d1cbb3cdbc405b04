#pragma once

#include "cunfft/core/types.h"

namespace cunfft {

/// Taylor's series of cos(πx) if `Power` is 0, and of sin(πx) / πx if it is 1, up to the power `Last`.
template <int Power, int Last, class Real>
CUNFFT_PORTABLE inline Real taylorTail(Real square) {
  if constexpr (Power + 2 > Last) {
    return 1;
  } else {
    constexpr auto ratio = static_cast<Real>(pi * pi / ((Power + 1) * (Power + 2)));
    return 1 - ratio * square * taylorTail<Power + 2, Last>(square);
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
  const Real cosine = taylorTail<0, last>(x * x);
  const Real sine = static_cast<Real>(pi) * x * taylorTail<1, last>(x * x);
  return {(cosine - sine) * (cosine + sine), 2 * sine * cosine};
#endif
}

}  // namespace cunfft
