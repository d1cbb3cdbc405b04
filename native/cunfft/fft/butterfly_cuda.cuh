#pragma once

// DFTs of a few values in one thread's registers, with the negative sign. Every factor is known when compiling.

#include <utility>

#include "cunfft/core/types.h"

namespace cunfft {

/// cos(2π · numerator / denominator), exact at the quarter cycles.
CUNFFT_PORTABLE constexpr double cosineOfCycles(int numerator, int denominator) {
  numerator = (numerator % denominator + denominator) % denominator;
  if (2 * numerator > denominator) numerator = denominator - numerator;
  if (4 * numerator > denominator) return -cosineOfCycles(denominator - 2 * numerator, 2 * denominator);
  // Past an eighth of a cycle, the sine of the rest converges better.
  const bool sine = 8 * numerator > denominator;
  const double angle = 2 * pi * (sine ? denominator - 4 * numerator : 4 * numerator) / (4 * denominator);
  double sum = 1;
  for (int power = 20 + sine; power > 1; power -= 2) sum = 1 - sum * angle * angle / (power * (power - 1));
  return sine ? sum * angle : sum;
}

CUNFFT_PORTABLE constexpr double sineOfCycles(int numerator, int denominator) {
  return cosineOfCycles(4 * numerator - denominator, 4 * denominator);
}

/// Calls `body` with each index below `Count`, as a type that converts to a constant.
template <int Count, class Body>
__device__ __forceinline__ void unrolled(const Body& body) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (body(std::integral_constant<int, Index>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

/// value · exp(-2πi · Numerator / Denominator)
template <int Numerator, int Denominator, class Real>
__device__ __forceinline__ Complex<Real> rotated(Complex<Real> value) {
  constexpr auto cosine = static_cast<Real>(cosineOfCycles(Numerator, Denominator));
  constexpr auto sine = static_cast<Real>(sineOfCycles(Numerator, Denominator));
  if constexpr (sine == 0) {
    return value * cosine;
  } else if constexpr (cosine == 0) {
    return Complex<Real>{value.im, -value.re} * sine;
  } else {
    return value * Complex<Real>{cosine, -sine};
  }
}

/// For an odd prime size: outputs k and Size - k share their sums of cosines and of sines.
template <int Size, class Real>
__device__ __forceinline__ void primeButterfly(Complex<Real> (&values)[Size]) {
  constexpr int pairs = Size / 2;
  const Complex<Real> first = values[0];
  Complex<Real> sums[pairs];
  Complex<Real> differences[pairs];
  unrolled<pairs>([&](auto pair) {
    sums[pair] = values[pair + 1] + values[Size - 1 - pair];
    differences[pair] = values[pair + 1] - values[Size - 1 - pair];
    values[0] += sums[pair];
  });
  unrolled<pairs>([&](auto output) {
    Complex<Real> even = first;
    Complex<Real> odd;
    unrolled<pairs>([&](auto pair) {
      constexpr int cycles = (decltype(output)::value + 1) * (decltype(pair)::value + 1);
      constexpr auto cosine = static_cast<Real>(cosineOfCycles(cycles, Size));
      constexpr auto sine = static_cast<Real>(sineOfCycles(cycles, Size));
      even += sums[pair] * cosine;
      odd = pair == 0 ? differences[pair] * sine : odd + differences[pair] * sine;
    });
    values[output + 1] = even + rotated<1, 4>(odd);
    values[Size - 1 - output] = even - rotated<1, 4>(odd);
  });
}

template <int Size, class Real>
__device__ __forceinline__ void butterfly(Complex<Real> (&values)[Size]) {
  constexpr int rows = Size % 4 == 0 && Size > 4 ? 4 : Size % 2 == 0 ? 2 : Size % 3 == 0 ? 3 : Size;
  constexpr int columns = Size / rows;
  if constexpr (Size == 2) {
    const Complex<Real> difference = values[0] - values[1];
    values[0] += values[1];
    values[1] = difference;
  } else if constexpr (columns == 1) {
    primeButterfly(values);
  } else {
    Complex<Real> table[rows][columns];
    unrolled<columns>([&](auto column) {
      Complex<Real> part[rows];
      unrolled<rows>([&](auto row) { part[row] = values[row * columns + column]; });
      butterfly(part);
      unrolled<rows>([&](auto row) {
        table[row][column] = rotated<decltype(row)::value* decltype(column)::value, Size>(part[row]);
      });
    });
    unrolled<rows>([&](auto row) {
      butterfly(table[row]);
      unrolled<columns>([&](auto column) { values[row + rows * column] = table[row][column]; });
    });
  }
}

}  // namespace cunfft
