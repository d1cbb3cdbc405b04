#include "cunfft/grid/layout_cpu.h"

#include <algorithm>

#include "cunfft/core/tuning_cpu.h"
#include "cunfft/grid/sizes.h"

namespace cunfft {
namespace {

using tuning::FastLength;
using tuning::fastLengths;

const FastLength* firstFastLength(int64_t least) {
  return std::ranges::lower_bound(fastLengths, least, {}, &FastLength::length);
}

/// The number of rows that makes a 1D grid's two passes cheapest.
int64_t foldedRows(int64_t cells, Precision precision) {
  if (cells <= tuning::longestLine) return 1;
  int64_t best = 1;
  double bestSeconds = INFINITY;
  for (const FastLength& fast : fastLengths) {
    const int64_t rows = fast.length;
    if (cells % rows != 0 || rows * rows > 2 * cells) continue;
    // The last term breaks ties in favour of a square, whose passes both have many tasks.
    const double seconds = secondsPerPoint(rows, precision) + secondsPerPoint(cells / rows, precision) + 1e-8 / rows;
    if (seconds < bestSeconds) std::tie(best, bestSeconds) = std::pair(rows, seconds);
  }
  return best;
}

}  // namespace

Shape asLastAxes(const Shape& shape, int dims) {
  Shape moved = {1, 1, 1};
  std::copy_n(shape.begin(), dims, moved.end() - dims);
  return moved;
}

int64_t oddPitch(int64_t cells, Precision precision) {
  const int64_t lineCells = tuning::cacheLineBytes / complexBytes(precision);
  return (ceilDiv(cells, lineCells) | 1) * lineCells;
}

GridLayout::GridLayout(const Geometry& geometry) {
  const Shape cells = asLastAxes(geometry.grid, geometry.dims);
  planes = cells[planeAxis];
  rows = geometry.dims == 1 ? foldedRows(cells[cellAxis], geometry.arithmetic) : cells[rowAxis];
  rowCells = geometry.dims == 1 ? cells[cellAxis] / rows : cells[cellAxis];
  rowPitch = oddPitch(rowCells, geometry.arithmetic);
  planePitch = oddPitch(rows * rowPitch, geometry.arithmetic);
  vectorPitch = planes * planePitch;
}

double secondsPerPoint(int64_t length, Precision precision) {
  const FastLength* fast = firstFastLength(length);
  if (fast != std::end(fastLengths) && fast->length == length) {
    return 1e-9 * fast->nanoseconds[static_cast<int>(precision)];
  }
  return (precision == Precision::float32 ? 0.2e-9 : 0.35e-9) * std::log2(static_cast<double>(length));
}

std::vector<int64_t> cpuGridSizes(int64_t least) {
  std::vector<int64_t> sizes;
  const FastLength* fast = firstFastLength(least);
  for (; fast != std::end(fastLengths) && sizes.size() < 3; ++fast) sizes.push_back(fast->length);
  if (!sizes.empty()) return sizes;
  // Sizes that are mostly twos fold into two fast lengths.
  for (const int64_t odd : {1, 3, 5, 7, 15, 25}) sizes.push_back(nextSmooth(least, std::array{2}, odd));
  std::ranges::sort(sizes);
  sizes.resize(3);
  return sizes;
}

}  // namespace cunfft
