#pragma once

#include <vector>

#include "cunfft/grid/geometry.h"

namespace cunfft {

/// The CPU code always has three axes: planes, rows and the cells of a row. A problem's own axes are the last ones.
inline constexpr int planeAxis = 0;
inline constexpr int rowAxis = 1;
inline constexpr int cellAxis = 2;

Shape asLastAxes(const Shape& shape, int dims);

/// The least pitch from `cells` up that is an odd number of cache lines, so that a column uses every cache set.
int64_t oddPitch(int64_t cells, Precision precision);

/// How the grids lie in memory, in cells. A long 1D grid is folded: cell l is in row l / rowCells.
struct GridLayout {
  explicit GridLayout(const Geometry& geometry);

  int64_t planes;
  int64_t rows;
  int64_t rowCells;
  int64_t rowPitch;
  int64_t planePitch;
  int64_t vectorPitch;
};

/// FFTW's time for one point of a line.
double secondsPerPoint(int64_t length, Precision precision);

std::vector<int64_t> cpuGridSizes(int64_t least);

}  // namespace cunfft
