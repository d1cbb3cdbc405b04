#pragma once

#include "cunfft/core/types.h"

namespace cunfft {

/// Rows of values, `pitch` values apart.
template <class Value>
struct Strided {
  Value* data;
  int64_t pitch;

  Value* operator[](int64_t row) const { return data + row * pitch; }
  Strided at(int64_t row, int64_t column) const { return {data + row * pitch + column, pitch}; }
  operator Strided<const Value>() const { return {data, pitch}; }
};

/// The SIMD loops that carry values to and from FFTW's lines.
template <class Real>
struct Moves {
  using Value = Complex<Real>;
  static constexpr int twiddleRun = 32;

  /// target[i] = source[i] · factors[i]
  void (*scale)(Value* target, const Value* source, const Real* factors, int64_t count);
  /// lines[column][row] = block[row][column] · factors[row], and the other way. `factors` may be null.
  void (*gather)(Strided<Value> lines, Strided<const Value> block, const Real* factors, int64_t rows, int64_t columns);
  void (*scatter)(Strided<Value> block, Strided<const Value> lines, const Real* factors, int64_t rows, int64_t columns);
  /// target[i] = source[i] · coarse[i / twiddleRun] · fine[i % twiddleRun], on lines padded to whole cache lines.
  void (*twiddle)(Value* target, const Value* source, const Value* coarse, const Value* fine, int64_t count);
};

template <class Real>
Moves<Real> chooseMoves();

}  // namespace cunfft
