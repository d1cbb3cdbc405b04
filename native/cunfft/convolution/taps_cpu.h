#pragma once

#include "cunfft/sort/sort_cpu.h"

namespace cunfft {

/// Evaluates the window for sorted nodes. A node gets a row of taps for each axis. The rest of a row stays as the
/// caller left it, which must be zeros: kernels read the padding on both sides of the taps.
class TapEvaluator {
 public:
  /// Rows are whole multiples of this many reals, the most that are evaluated at once.
  static constexpr int rowUnit = 8;
  /// Up to this many nodes past the last are evaluated too.
  static constexpr int overrun = 3;

  template <class Real>
  struct Table {
    Taps<Real> taps;
    /// The polynomials of `Taps`, for every tap and not only the first half.
    alignas(64) Real even[Taps<Real>::maxTerms][rowUnit] = {};
    alignas(64) Real odd[Taps<Real>::maxTerms][rowUnit] = {};
  };
  using Kernel = void (*)(const void* table, const SortedNode* nodes, int count, int pitch, void* rows);

  TapEvaluator(const Window& window, const Tiling& tiling);

  /// The room for the rows of `tuning::chunkNodes` nodes, and for the zeros that come before the first.
  static size_t chunkBytes(const Tiling& tiling);
  static size_t leadBytes(const Tiling& tiling);

  void operator()(const SortedNode* nodes, int count, void* rows) const {
    kernel_(table_.get(), nodes, count, pitch_, rows);
  }
  /// In reals.
  int pitch() const { return pitch_; }

 private:
  std::shared_ptr<const void> table_;
  Kernel kernel_;
  int pitch_;
};

}  // namespace cunfft
