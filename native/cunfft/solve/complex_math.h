#pragma once

#include "cunfft/core/types.h"

namespace cunfft {

template <class To, class From>
CUNFFT_PORTABLE Complex<To> convertedTo(Complex<From> value) {
  return {static_cast<To>(value.re), static_cast<To>(value.im)};
}

constexpr double unitRoundoffOf(Precision precision) { return precision == Precision::float32 ? 0x1p-24 : 0x1p-53; }

}  // namespace cunfft
