#pragma once

// The stored form of a sorted node's position: fixed point, relative to its bin and segment.

#include "cunfft/device/intrinsics_cuda.cuh"
#include "cunfft/sort/sort_cuda.h"

namespace cunfft {

template <int Dims>
struct StoredPosition {
  uint32_t high[Dims];
  uint32_t low[Dims];

  __device__ void set(const Tiling& tiling, int axis, uint32_t cell, double offset) {
    const auto fraction = static_cast<uint64_t>(fmin(offset + 0.5, 1 - 0x1p-53) * 0x1p64);
    const uint64_t packed = uint64_t{cell} << (64 - tiling.cellBits) | fraction >> tiling.cellBits;
    high[axis] = static_cast<uint32_t>(packed >> 32);
    low[axis] = static_cast<uint32_t>(packed);
  }

  __device__ int cell(const Tiling& tiling, int axis) const { return high[axis] >> (32 - tiling.cellBits); }

  template <class Real>
  __device__ Real offset(const Tiling& tiling, int axis) const {
    const uint64_t fraction = (uint64_t{high[axis]} << 32 | low[axis]) << tiling.cellBits;
    if constexpr (sizeof(Real) == 4)
      return static_cast<float>(static_cast<int32_t>((fraction >> 32) ^ 1U << 31)) * 0x1p-32F;
    // As the digits of a number in [1, 2), which takes no conversion.
    return __longlong_as_double(static_cast<long long>(0x3FF0000000000000ULL | fraction >> 12)) - 1.5;
  }

  __device__ void store(const Tiling& tiling, const SortedView& nodes, uint32_t node) const {
    for (int axis = 0; axis < Dims; ++axis) {
      nodes.positions[0][axis][node] = high[axis];
      if (tiling.positionWords == 2) nodes.positions[1][axis][node] = low[axis];
    }
  }

  /// Brings a position into the cache, which unlike reading it ahead takes no registers.
  __device__ static void announce(const Tiling& tiling, const SortedView& nodes, uint32_t node) {
    for (int axis = 0; axis < Dims; ++axis) prefetch(nodes.positions[0][axis] + node);
    if (tiling.positionWords == 1) return;
    for (int axis = 0; axis < Dims; ++axis) prefetch(nodes.positions[1][axis] + node);
  }

  __device__ void load(const Tiling& tiling, const SortedView& nodes, uint32_t node) {
    for (int axis = 0; axis < Dims; ++axis) {
      high[axis] = __ldcs(nodes.positions[0][axis] + node);
      // Without a second word, the middle of the first one's step.
      low[axis] = 1U << 31;
    }
    if (tiling.positionWords == 1) return;
    for (int axis = 0; axis < Dims; ++axis) low[axis] = __ldcs(nodes.positions[1][axis] + node);
  }
};

}  // namespace cunfft
