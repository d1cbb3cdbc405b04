#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cunfft/core/spec_generated.h"

#ifdef __CUDACC__
#define CUNFFT_PORTABLE __host__ __device__
#else
#define CUNFFT_PORTABLE
#endif

/// Keeps a GPU's compiler from unrolling a loop of unknown length, which costs registers.
#ifdef __CUDA_ARCH__
#define CUNFFT_ROLLED _Pragma("unroll 1")
#else
#define CUNFFT_ROLLED
#endif

/// Unrolls a short loop of known length, so that what depends on its index is a constant.
#ifdef __CUDA_ARCH__
#define CUNFFT_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define CUNFFT_UNROLLED
#else
#define CUNFFT_UNROLLED _Pragma("GCC unroll 16")
#endif

namespace cunfft {

inline constexpr int maxDims = 3;
inline constexpr double pi = 3.14159265358979323846;

/// Sizes by axis, slowest first. Axes past the problem's own hold 1.
using Shape = std::array<int64_t, maxDims>;

CUNFFT_PORTABLE constexpr int64_t volume(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }
/// The same in a double, which cannot overflow.
constexpr double countOf(const Shape& shape) {
  return static_cast<double>(shape[0]) * static_cast<double>(shape[1]) * static_cast<double>(shape[2]);
}
CUNFFT_PORTABLE constexpr int64_t ceilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
CUNFFT_PORTABLE constexpr int64_t roundUp(int64_t value, int64_t unit) { return ceilDiv(value, unit) * unit; }

/// One instruction on a GPU, also where the compiler would rather share the product with another sum.
template <class Real>
CUNFFT_PORTABLE Real multiplyAdd(Real left, Real right, Real addend) {
#ifdef __CUDA_ARCH__
  return fma(left, right, addend);
#else
  return left * right + addend;
#endif
}

struct Range {
  int64_t first = 0;
  int64_t count = 0;
};

enum class Direction { forward, adjoint };

constexpr size_t realBytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }
constexpr size_t complexBytes(Precision precision) { return 2 * realBytes(precision); }
constexpr double unitRoundoff(Precision precision) { return precision == Precision::float32 ? 0x1p-24 : 0x1p-53; }

/// Calls `body` with a float or a double, whose type it takes as its `Real`.
template <class Body>
decltype(auto) withReal(Precision precision, Body&& body) {
  if (precision == Precision::float32) return body(float{});
  return body(double{});
}

/// Aligned, so that a GPU thread moves one in a single access.
template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  CUNFFT_PORTABLE Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
  CUNFFT_PORTABLE Complex operator-(Complex other) const { return {re - other.re, im - other.im}; }
  CUNFFT_PORTABLE Complex operator*(Real scale) const { return {re * scale, im * scale}; }
  CUNFFT_PORTABLE Complex operator*(Complex other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  CUNFFT_PORTABLE Complex& operator+=(Complex other) { return *this = *this + other; }
  CUNFFT_PORTABLE Complex conjugate() const { return {re, -im}; }
  CUNFFT_PORTABLE Real squaredModulus() const { return re * re + im * im; }
};

/// The sign in a transform's exponent, and the order in which its modes are stored.
struct Convention {
  int sign = 1;
  ModeOrder order = ModeOrder::centered;

  /// That of the adjoint.
  Convention opposite() const { return {-sign, order}; }
};

/// The frequency stored at `index` on an axis of `modes` modes.
CUNFFT_PORTABLE constexpr int64_t frequencyAt(int64_t index, int64_t modes, ModeOrder order) {
  if (order == ModeOrder::centered) return index - modes / 2;
  return index < (modes + 1) / 2 ? index : index - modes;
}

/// The inverse of `frequencyAt`.
CUNFFT_PORTABLE constexpr int64_t indexOfFrequency(int64_t frequency, int64_t modes, ModeOrder order) {
  if (order == ModeOrder::centered) return frequency + modes / 2;
  return frequency < 0 ? frequency + modes : frequency;
}

}  // namespace cunfft
