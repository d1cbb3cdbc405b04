#pragma once

#include <cmath>

#include "cunfft/core/types.h"

namespace cunfft {

/// An unevaluated sum, good to about 106 bits.
struct Compensated {
  double high;
  double low;
};

CUNFFT_PORTABLE inline Compensated times(Compensated value, double factor) {
  // As an fma, so that no compiler fuses the product into a later sum and counts its rounding twice.
  const double high = std::fma(value.high, factor, 0.0);
  return {high, std::fma(value.low, factor, std::fma(value.high, factor, -high))};
}

CUNFFT_PORTABLE inline Compensated plus(Compensated left, Compensated right) {
  const double high = left.high + right.high;
  const double taken = high - left.high;
  return {high, (left.high - (high - taken)) + (right.high - taken) + (left.low + right.low)};
}

/// Drops whole cycles, leaving about [-1/2, 1/2].
CUNFFT_PORTABLE inline Compensated fraction(Compensated value) {
  const double rest = value.high - std::rint(value.high);
  const double high = rest + value.low;
  return {high, value.low - (high - rest)};
}

/// The fraction of a cycle in any finite angle: Payne and Hanek's reduction, on 1/2π in digits of 48 bits.
CUNFFT_PORTABLE inline Compensated cyclesOfHugeAngle(double radians) {
  static constexpr double digits[] = {
      0x28BE60DB9391p0, 0x054A7F09D5F4p0, 0x7D4D377036D8p0, 0xA5664F10E410p0, 0x7F9458EAF7AEp0, 0xF1586DC91B8Ep0,
      0x909374B80192p0, 0x4BBA82746487p0, 0x3F877AC72C4Ap0, 0x69CFBA208D7Dp0, 0x4BAED1213A67p0, 0x1C09AD17DF90p0,
      0x4E64758E60D4p0, 0xCE7D272117E2p0, 0xEF7E4A0EC7FEp0, 0x25FFF7816603p0, 0xFBCBC462D682p0, 0x9B47DB4D9FB3p0,
      0xC9F2C26DD3D1p0, 0x8FD9A797FA8Bp0, 0x5D49EEB1FAF9p0, 0x7C5ECF41CE7Dp0, 0xE294A4BA9AFEp0, 0xD7EC47E35742p0};
  Compensated sum{0, 0};
  CUNFFT_ROLLED
  for (const double digit : digits) {
    radians *= 0x1p-48;
    const Compensated product = times({digit, 0}, radians);
    for (int half = 0; half < 2; ++half) {
      const double part = half == 0 ? product.high : product.low;
      const double term = part - std::rint(part);
      const double high = sum.high + term;
      const double taken = high - sum.high;
      sum = fraction({high, sum.low + (sum.high - (high - taken)) + (term - taken)});
    }
  }
  return sum;
}

/// Turns a coordinate into a fraction of its axis's period, without rounding it.
class Period {
 public:
  /// One cycle.
  Period() = default;

  static Period ofLength(double length) {
    Period period({1 / length, std::fma(-1 / length, length, 1.0) / length});
    period.length_ = length;
    return period;
  }

  static Period ofRadians() {
    Period period({0x1.45f306dc9c883p-3, -0x1.6b01ec5417056p-57});
    period.isRadians_ = true;
    return period;
  }

  /// Any period. Coordinates must lie within 2⁵⁰ periods of 0.
  explicit Period(Compensated reciprocal) : reciprocal_(reciprocal) {}

  CUNFFT_PORTABLE Compensated cycles(double coordinate) const {
    if (std::fabs(coordinate) * reciprocal_.high > 0x1p20) {
      if (isRadians_) return cyclesOfHugeAngle(coordinate);
      if (length_ != 1) coordinate = std::fmod(coordinate, length_);
    }
    return fraction(times(reciprocal_, coordinate));
  }

  /// The cycles in one unit.
  Compensated reciprocal() const { return reciprocal_; }

 private:
  bool isRadians_ = false;
  /// Far coordinates are first reduced by this, exactly, unless it is 1.
  double length_ = 1;
  Compensated reciprocal_ = {1, 0};
};

/// exp(2πi · cycles), for a few cycles at most.
CUNFFT_PORTABLE inline Complex<double> unitPhasor(double cycles) {
  Complex<double> phasor;
#ifdef __CUDA_ARCH__
  sincospi(2 * cycles, &phasor.im, &phasor.re);
#else
  sincos(2 * pi * (cycles - std::rint(cycles)), &phasor.im, &phasor.re);
#endif
  return phasor;
}

}  // namespace cunfft
