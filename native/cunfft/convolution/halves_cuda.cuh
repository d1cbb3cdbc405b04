#pragma once

// Matrix products of floats on FP16 tensor cores, to a float's accuracy. Each factor is split into a high and a low
// half, of 11 bits each, and three of the four products of halves are summed. Halves have little range, so taps and
// data are first scaled by powers of two.

#include <cuda_fp16.h>

#include "cunfft/device/intrinsics_cuda.cuh"

namespace cunfft {

/// Taps, which are at most about 1, are scaled by 2 to this power.
inline constexpr int halfTapBits = 6;

/// Two floats, each as the sum of two halves.
struct HalfPair {
  __half2 high;
  __half2 low;

  __device__ static HalfPair of(float first, float second) {
    const __half2 high = __floats2half2_rn(first, second);
    return {high, __floats2half2_rn(first - __low2float(high), second - __high2float(high))};
  }
};

/// A power of two that brings data into the range of halves.
struct HalfScale {
  /// Data of this binary exponent, as a float stores it, is scaled to between 2⁷ and 2⁸. Times a tap it still fits.
  int exponent = leastExponent;

  /// Keeps both factors normal numbers.
  static constexpr int leastExponent = 40;
  /// Data that is not multiplied by a tap may be larger by this many bits.
  static constexpr int headroom = 7;

  /// For the largest of the warp's magnitudes.
  __device__ static HalfScale over(float magnitude) {
#if __CUDA_ARCH__ >= 800
    return {max(__reduce_max_sync(allLanes, __float_as_int(magnitude)) >> 23, leastExponent)};
#else
    __trap();
#endif
  }

  __device__ static float twoToThe(int power) { return __int_as_float((127 + power) << 23); }
  __device__ float up() const { return twoToThe(134 - exponent); }
  /// Undoes `up`, and the scale of a tap on each axis.
  __device__ float down(int dims) const { return twoToThe(exponent - 134 - dims * halfTapBits); }
};

/// `tensorProduct` with an inner size of 8, of which each lane gives two. The product of the high halves goes to `sums`
/// and the rest to `corrections`, which may be the same. Both are truncated, not rounded, so long chains of them drift.
__device__ inline void tensorProduct(float (&sums)[2][2], float (&corrections)[2][2], HalfPair left0, HalfPair left1,
                                     HalfPair right) {
#if __CUDA_ARCH__ >= 800
  const auto bits = [](__half2 pair) { return *reinterpret_cast<const uint32_t*>(&pair); };
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(corrections[0][0]), "+f"(corrections[0][1]), "+f"(corrections[1][0]), "+f"(corrections[1][1])
      : "r"(bits(left0.high)), "r"(bits(left1.high)), "r"(bits(left0.low)), "r"(bits(left1.low)), "r"(bits(right.low)),
        "r"(bits(right.high)));
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])
      : "r"(bits(left0.high)), "r"(bits(left1.high)), "r"(bits(right.high)));
#else
  __trap();
#endif
}

}  // namespace cunfft
