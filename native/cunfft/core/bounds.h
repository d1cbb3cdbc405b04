#pragma once

#include <cmath>

namespace cunfft {

/// What a request's schema allows of a number, or of a list of numbers.
struct Bounds {
  double least = -INFINITY;
  double most = INFINITY;
  bool excludesZero = false;
  double fewestItems = 0;
  double mostItems = INFINITY;
};

}  // namespace cunfft
