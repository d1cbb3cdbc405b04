#include "cunfft/convolution/taps_cpu.h"

#include <algorithm>

#include "cunfft/core/simd_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cunfft/convolution/taps_cpu.cpp"
#include <hwy/foreach_target.h>

#include "cunfft/core/lanes_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace cunfft::HWY_NAMESPACE {
namespace {

/// A lane owns a tap of the first half, and gets its mirror image from the same two sums. Several offsets go through
/// Horner's rule together, since each step waits for the one before.
template <class Real, int Dims>
void evaluatePolynomials(const void* untyped, const SortedNode* nodes, int count, int pitch, void* rows) {
  using Tag = hn::CappedTag<Real, TapEvaluator::rowUnit>;
  constexpr int lanes = lanesOf<Tag>;
  constexpr int group = (TapEvaluator::overrun + 1) / Dims;
  constexpr int together = group * Dims;
  const auto& table = *static_cast<const TapEvaluator::Table<Real>*>(untyped);
  const auto* records = static_cast<const NodeRecord<Real, Dims>*>(nodes);
  const int width = table.taps.width;
  const int terms = table.taps.terms;

  for (int tap = 0; 2 * tap < width; tap += lanes) {
    const int mirror = width - tap - lanes;
    Real* row = static_cast<Real*>(rows);
    for (int node = 0; node < count; node += group) {
      const auto offset = [&](int which)
                              HWY_ATTR { return hn::Set(Tag{}, records[node + which / Dims].offsets[which % Dims]); };
      hn::Vec<Tag> squares[together], even[together], odd[together];
      for (int which = 0; which < together; ++which) {
        squares[which] = hn::Mul(offset(which), offset(which));
        even[which] = hn::Load(Tag{}, table.even[0] + tap);
        odd[which] = hn::Load(Tag{}, table.odd[0] + tap);
      }
#pragma GCC unroll 1
      for (int term = 1; term < terms; ++term) {
        for (int which = 0; which < together; ++which) {
          even[which] = hn::MulAdd(even[which], squares[which], hn::Load(Tag{}, table.even[term] + tap));
          odd[which] = hn::MulAdd(odd[which], squares[which], hn::Load(Tag{}, table.odd[term] + tap));
        }
      }
      for (int which = 0; which < together; ++which, row += pitch) {
        const auto oddPart = hn::Mul(offset(which), odd[which]);
        hn::Store(hn::Add(even[which], oddPart), Tag{}, row + tap);
        if (mirror > tap - lanes && mirror > 0) {
          hn::StoreU(hn::Reverse(Tag{}, hn::Sub(even[which], oddPart)), Tag{}, row + mirror);
        }
      }
    }
  }
}

TapEvaluator::Kernel polynomialKernel(Precision precision, int dims) {
  return withReal(precision, [&]<class Real>(Real) {
    return +std::array{evaluatePolynomials<Real, 1>, evaluatePolynomials<Real, 2>,
                       evaluatePolynomials<Real, 3>}[dims - 1];
  });
}

}  // namespace
}  // namespace cunfft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cunfft {
namespace {

HWY_EXPORT(polynomialKernel);

template <class Real, int Dims>
void evaluateGaussian(const void* table, const SortedNode* nodes, int count, int pitch, void* rows) {
  const Taps<Real>& taps = static_cast<const TapEvaluator::Table<Real>*>(table)->taps;
  for (int node = 0; node < count; ++node) {
    taps.evaluate(static_cast<const NodeRecord<Real, Dims>*>(nodes)[node].offsets, [&](int axis, int tap, Real value) {
      static_cast<Real*>(rows)[(node * Dims + axis) * pitch + tap] = value;
    });
  }
}

/// The zeros after one row are also those before the next.
int rowPitch(const Tiling& tiling) {
  const int lagged = tiling.width + (tiling.sortsPencils() ? tuning::groupSpan : 0);
  return static_cast<int>(roundUp(std::max(tiling.cover.cells(), lagged), TapEvaluator::rowUnit));
}

template <class Real>
void spreadOverLanes(TapEvaluator::Table<Real>& table) {
  const Taps<Real>& taps = table.taps;
  for (int tap = 0; tap < std::min(taps.width, TapEvaluator::rowUnit); ++tap) {
    const int pair = std::min(tap, taps.width - 1 - tap);
    for (int term = 0; term < taps.terms; ++term) {
      table.even[term][tap] = taps.polynomials[pair][term].even;
      table.odd[term][tap] = taps.polynomials[pair][term].odd * (tap == pair ? 1 : -1);
    }
  }
}

}  // namespace

size_t TapEvaluator::leadBytes(const Tiling& tiling) {
  return roundUp(rowPitch(tiling) * realBytes(tiling.arithmetic), tuning::cacheLineBytes);
}

size_t TapEvaluator::chunkBytes(const Tiling& tiling) {
  return leadBytes(tiling) * (1 + (tuning::chunkNodes + overrun) * tiling.dims);
}

TapEvaluator::TapEvaluator(const Window& window, const Tiling& tiling) : pitch_(rowPitch(tiling)) {
  withReal(tiling.arithmetic, [&]<class Real>(Real) {
    const auto table = std::make_shared<Table<Real>>(Table<Real>{window.taps.as<Real>()});
    table_ = table;
    if (window.taps.kind == WindowKind::leastSquares) {
      spreadOverLanes(*table);
      kernel_ = HWY_DYNAMIC_DISPATCH(polynomialKernel)(tiling.arithmetic, tiling.dims);
    } else {
      kernel_ =
          std::array{evaluateGaussian<Real, 1>, evaluateGaussian<Real, 2>, evaluateGaussian<Real, 3>}[tiling.dims - 1];
    }
  });
}

}  // namespace cunfft
#endif
