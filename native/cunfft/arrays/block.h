#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "cunfft/core/types.h"

namespace cunfft {

/// Some columns of some rows of a source or a sink. In a device's memory they lie side by side.
struct Block {
  Range rows;
  Range columns;
  int64_t rowLength;

  static Block ofRow(Range columns) { return {{0, 1}, columns, columns.first + columns.count}; }

  int64_t size() const { return rows.count * columns.count; }

  /// The array's index of one of the block's elements.
  int64_t inArray(int64_t element) const {
    return (rows.first + element / columns.count) * rowLength + columns.first + element % columns.count;
  }

  /// Cuts some of the block's elements at the ends of rows.
  template <class Body>
  void forEachRowPiece(Range elements, const Body& body) const {
    const int64_t end = elements.first + elements.count;
    for (int64_t first = elements.first; first < end;) {
      const int64_t count = std::min(end - first, columns.count - first % columns.count);
      body(Range{first, count});
      first += count;
    }
  }

  /// Cuts them only where the array has a gap.
  template <class Body>
  void forEachContiguousPiece(Range elements, const Body& body) const {
    if (columns.count == rowLength) return body(elements);
    forEachRowPiece(elements, body);
  }
};

/// At least the largest magnitude, and within a millionth of it; not finite if one of the values is not.
/// It compares leading bits as integers, which compilers vectorise.
template <class Real>
double peakOf(const Real* values, int64_t count) {
  int32_t peak = 0;
  for (int64_t index = 0; index < count; ++index) {
    int32_t leading;
    std::memcpy(&leading, reinterpret_cast<const std::byte*>(values + index + 1) - 4, 4);
    peak = std::max(peak, leading & 0x7FFFFFFF);
  }
  if constexpr (sizeof(Real) == 4) return std::bit_cast<float>(peak);
  return peak == 0 ? 0 : std::bit_cast<double>(int64_t{peak} << 32 | 0xFFFFFFFF);
}

/// Each row's largest magnitude, gathered from several threads.
class RowPeaks {
 public:
  explicit RowPeaks(const Block& block) : block_(block), peaks_(block.size() == 0 ? 0 : block.rows.count) {}

  /// Takes in some of the block's elements, of `parts` reals each, and returns their own peak.
  template <class Real>
  double scan(Range elements, const Real* values, int parts) {
    double overall = 0;
    block_.forEachRowPiece(elements, [&](Range piece) {
      double peak = peakOf(values + (piece.first - elements.first) * parts, piece.count * parts);
      if (std::isnan(peak)) peak = INFINITY;
      auto& known = peaks_[piece.first / block_.columns.count];
      for (double seen = known; seen < peak && !known.compare_exchange_weak(seen, peak);) {
      }
      overall = std::max(overall, peak);
    });
    return overall;
  }

  std::vector<double> values() const { return {peaks_.begin(), peaks_.end()}; }

 private:
  Block block_;
  std::vector<std::atomic<double>> peaks_;
};

}  // namespace cunfft
