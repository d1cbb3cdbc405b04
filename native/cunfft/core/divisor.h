#pragma once

#include "cunfft/core/types.h"

namespace cunfft {

/// Division by a multiplication, for kernels. Exact while the dividend times the divisor is under 2³¹.
struct SmallDivisor {
  SmallDivisor() = default;
  explicit SmallDivisor(int divisor) : value(divisor), reciprocal((1U << 31) / divisor + 1) {}

  CUNFFT_PORTABLE int quotient(int dividend) const {
    return static_cast<int>(uint64_t{2U * static_cast<uint32_t>(dividend)} * reciprocal >> 32);
  }

  int value = 1;
  uint32_t reciprocal = (1U << 31) + 1;
};

}  // namespace cunfft
