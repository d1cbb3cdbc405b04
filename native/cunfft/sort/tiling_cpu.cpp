#include "cunfft/sort/tiling_cpu.h"

#include <algorithm>

#include "cunfft/core/simd_cpu.h"
#include "cunfft/core/tuning_cpu.h"

namespace cunfft {

Tiling::Tiling(const Geometry& geometry)
    : dims(geometry.dims),
      width(geometry.width()),
      arithmetic(geometry.arithmetic),
      cover(dims, width, static_cast<int>(complexBytes(arithmetic)), chosenSimd().vectorBytes),
      cells(asLastAxes(geometry.grid, dims)),
      footprint(asLastAxes({width, width, width}, dims)) {
  const Shape& largest = tuning::tileCells[static_cast<int>(arithmetic)][dims - 1];
  const int64_t lineCells = tuning::cacheLineBytes / complexBytes(arithmetic);
  for (int axis = 0; axis < maxDims; ++axis) {
    const int64_t unit = axis == cellAxis ? lineCells : 1;
    tileCells[axis] = roundUp(ceilDiv(cells[axis], ceilDiv(cells[axis], largest[axis])), unit);
    tiles[axis] = ceilDiv(cells[axis], tileCells[axis]);
    halo[axis] = footprint[axis] - 1;
  }
  footprint[cellAxis] = cover.cells();
  halo[cellAxis] = cover.cells() - cover.vectorCells;

  pitch[cellAxis] = 1;
  pitch[rowAxis] = oddPitch(tileCells[cellAxis] + halo[cellAxis], arithmetic);
  pitch[planeAxis] = oddPitch((tileCells[rowAxis] + halo[rowAxis]) * pitch[rowAxis], arithmetic);
  copyBytes = (tileCells[planeAxis] + halo[planeAxis]) * pitch[planeAxis] * complexBytes(arithmetic);
}

int64_t Tiling::overlap() const {
  int64_t product = 1;
  for (int axis = maxDims - dims; axis < maxDims; ++axis) {
    const int64_t lastCells = cells[axis] - (tiles[axis] - 1) * tileCells[axis];
    product *= ceilDiv(width - 1, tileCells[axis]) + 1 + (lastCells < width - 1 ? 1 : 0);
  }
  return product;
}

}  // namespace cunfft
