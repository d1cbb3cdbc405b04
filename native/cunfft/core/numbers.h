#pragma once

#include "cunfft/core/types.h"

namespace cunfft {

template <class To, class From>
CUNFFT_PORTABLE Complex<To> convertedTo(Complex<From> value) {
  return {static_cast<To>(value.re), static_cast<To>(value.im)};
}

/// Whether any two doubles in this range subtract exactly, as they do within a factor of two of each other.
/// If not, the range lies within a few of its own lengths of 0, and needs no shift.
constexpr bool subtractsExactly(double least, double most) {
  return (least > 0 && most / 2 <= least) || (most < 0 && least / 2 >= most);
}

}  // namespace cunfft
