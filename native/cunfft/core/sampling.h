#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace cunfft {

/// Up to `wanted` distinct indices below `total`, ascending: one drawn from each of as many even stretches.
/// The draws are the same every time.
inline std::vector<int64_t> spreadSample(int64_t total, int64_t wanted) {
  const int64_t count = std::min(total, wanted);
  const auto boundary = [&](int64_t index) {
    return static_cast<int64_t>(static_cast<__int128>(total) * index / count);
  };
  std::mt19937_64 random;
  std::vector<int64_t> indices(count);
  for (int64_t index = 0; index < count; ++index) {
    indices[index] = boundary(index) + static_cast<int64_t>(random() % (boundary(index + 1) - boundary(index)));
  }
  return indices;
}

}  // namespace cunfft
