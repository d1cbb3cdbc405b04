#include "cunfft/fft/moves_cpu.h"

#include <algorithm>

#include "cunfft/core/simd_cpu.h"
#include "cunfft/core/tuning_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cunfft/fft/moves_cpu.cpp"
#include <hwy/foreach_target.h>

#include "cunfft/core/lanes_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace cunfft::HWY_NAMESPACE {
namespace {

/// The processor does not foresee a walk down a column.
constexpr int prefetchRows = 16;

template <class Real>
void scale(Complex<Real>* target, const Complex<Real>* source, const Real* factors, int64_t count) {
  using Tag = hn::ScalableTag<Real>;
  constexpr int step = lanesOf<Tag> / 2;
  int64_t index = 0;
  for (; index + step <= count; index += step) {
    hn::StoreU(hn::Mul(hn::LoadU(Tag{}, &source[index].re), loadPaired(Tag{}, factors + index)), Tag{},
               &target[index].re);
  }
  for (; index < count; ++index) target[index] = source[index] * factors[index];
}

/// As many vectors as one holds complex numbers.
template <class Real>
struct Square {
  using Tag = hn::CappedTag<Real, 32 / sizeof(Real)>;
  static constexpr int side = lanesOf<Tag> / 2;

  hn::Vec<Tag> rows[side];

  HWY_INLINE void load(Strided<const Complex<Real>> source) {
    for (int row = 0; row < side; ++row) rows[row] = hn::LoadU(Tag{}, &source[row]->re);
  }

  HWY_INLINE void store(Strided<Complex<Real>> target) const {
    for (int row = 0; row < side; ++row) hn::StoreU(rows[row], Tag{}, &target[row]->re);
  }

  HWY_INLINE void scale(const Real* factors) {
    for (int row = 0; row < side; ++row) rows[row] = hn::Mul(rows[row], hn::Set(Tag{}, factors[row]));
  }

  HWY_INLINE void transpose() {
    if constexpr (side == 4) {
      const hn::Repartition<double, Tag> whole;
      for (int row = 0; row < side; row += 2) {
        const auto first = hn::BitCast(whole, rows[row]);
        const auto second = hn::BitCast(whole, rows[row + 1]);
        rows[row] = hn::BitCast(Tag{}, hn::InterleaveLower(whole, first, second));
        rows[row + 1] = hn::BitCast(Tag{}, hn::InterleaveUpper(whole, first, second));
      }
    }
    if constexpr (side > 1) {
      for (int row = 0; row < side / 2; ++row) {
        const auto first = rows[row];
        const auto second = rows[row + side / 2];
        rows[row] = hn::ConcatLowerLower(Tag{}, second, first);
        rows[row + side / 2] = hn::ConcatUpperUpper(Tag{}, second, first);
      }
    }
  }
};

template <class Real, bool Gathers>
void transpose(Strided<Complex<Real>> target, Strided<const Complex<Real>> source, const Real* factors, int64_t rows,
               int64_t columns) {
  constexpr int side = Square<Real>::side;
  constexpr int lineCells = tuning::cacheLineBytes / sizeof(Complex<Real>);
  const Strided<const Complex<Real>> block = Gathers ? source : target;
  for (int64_t row = 0; row < rows; row += side) {
    for (int ahead = prefetchRows; ahead < prefetchRows + side; ++ahead) {
      for (int64_t column = 0; column < columns; column += lineCells) __builtin_prefetch(block[row + ahead] + column);
    }
    int64_t column = 0;
    for (; column + side <= columns && row + side <= rows; column += side) {
      Square<Real> square;
      square.load(Gathers ? source.at(row, column) : source.at(column, row));
      if (Gathers && factors) square.scale(factors + row);
      square.transpose();
      if (!Gathers && factors) square.scale(factors + row);
      square.store(Gathers ? target.at(column, row) : target.at(row, column));
    }
    for (; column < columns; ++column) {
      for (int64_t edge = row; edge < std::min(row + side, rows); ++edge) {
        const Complex<Real> value = Gathers ? source[edge][column] : source[column][edge];
        (Gathers ? target[column][edge] : target[edge][column]) = factors ? value * factors[edge] : value;
      }
    }
  }
}

template <class Real>
void twiddle(Complex<Real>* target, const Complex<Real>* source, const Complex<Real>* coarse, const Complex<Real>* fine,
             int64_t count) {
  const hn::ScalableTag<Real> tag;
  constexpr uint64_t run = Moves<Real>::twiddleRun;
  for (uint64_t index = 0; index < static_cast<uint64_t>(count); index += hn::Lanes(tag) / 2) {
    const auto factor =
        multiplyComplex(tag, broadcast(tag, coarse[index / run]), hn::LoadU(tag, &fine[index % run].re));
    hn::Store(multiplyComplex(tag, hn::Load(tag, &source[index].re), factor), tag, &target[index].re);
  }
}

template <class Real>
Moves<Real> moves() {
  return {scale<Real>, transpose<Real, true>, transpose<Real, false>, twiddle<Real>};
}

Moves<float> singleMoves() { return moves<float>(); }
Moves<double> doubleMoves() { return moves<double>(); }

}  // namespace
}  // namespace cunfft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cunfft {

HWY_EXPORT(singleMoves);
HWY_EXPORT(doubleMoves);

template <>
Moves<float> chooseMoves() {
  return HWY_DYNAMIC_DISPATCH(singleMoves)();
}

template <>
Moves<double> chooseMoves() {
  return HWY_DYNAMIC_DISPATCH(doubleMoves)();
}

}  // namespace cunfft
#endif
