#include "cunfft/core/tuning_cpu.h"
#include "cunfft/fft/fourier_cpu.h"
#include "cunfft/grid/layout_cpu.h"

namespace cunfft {

std::array<double, maxDims> passSeconds(const Geometry& geometry) {
  namespace seconds = tuning::seconds;
  const GridLayout layout(geometry);
  const Shape modes = asLastAxes(geometry.modes, geometry.dims);
  const Shape lengths = {layout.planes, layout.rows, layout.rowCells};
  const double moves =
      complexBytes(geometry.arithmetic) * (seconds::passByte + (geometry.dims == 1 ? seconds::foldedByte : 0));
  std::array<double, maxDims> passes = {};
  auto points = static_cast<double>(volume(lengths));
  for (int axis = cellAxis; axis >= 0 && lengths[axis] > 1; --axis) {
    passes[axis] = points * (secondsPerPoint(lengths[axis], geometry.arithmetic) + moves);
    if (geometry.dims > 1) points *= static_cast<double>(modes[axis]) / static_cast<double>(lengths[axis]);
  }
  return passes;
}

}  // namespace cunfft
