#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace cunfft {

/// The smallest number from `least` up that is `factor` times a product of `primes`.
inline int64_t nextSmooth(int64_t least, std::span<const int> primes, int64_t factor = 1) {
  if (factor >= least) return factor;
  int64_t best = std::numeric_limits<int64_t>::max();
  if (primes.empty()) return best;
  for (;; factor *= primes.back()) {
    const int64_t size = nextSmooth(least, primes.first(primes.size() - 1), factor);
    if (size < best) best = size;
    if (factor >= least) return best;
  }
}

}  // namespace cunfft
