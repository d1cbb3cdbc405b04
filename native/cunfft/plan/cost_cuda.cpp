#include "cunfft/plan/cost_cuda.h"

#include "cunfft/fft/fourier_cuda.h"

namespace cunfft {

double convolutionSeconds(const CudaDevice& device, const Geometry& geometry, int64_t nodeCount,
                          const std::optional<Tiling>& tiling) {
  const Card& card = device.card();
  const double nodes = nodeCount, grid = bytesOfGrid(geometry), w = geometry.width();
  if (!tiling)
    return 2 * grid / card.bytesPerSecond + nodes * std::pow(w, geometry.dims - 1) *
                                                (w * complexBytes(geometry.arithmetic) + 32) /
                                                (grid < 25e6 ? 3e12 : 0.7e12);
  double hits = 1, halo = 1;
  for (int axis = 1; axis < geometry.dims; ++axis) {
    const double cells = tiling->warpCells[axis];
    hits *= 1 + (tiling->warps[axis] - 1) * (w - 1) / tiling->binCells[axis];
    halo *= cells * tiling->warps[axis] / tiling->binCells[axis];
  }
  const double cycles = 4 + (geometry.dims == 1 ? 0 : hits * (tiling->ringLayers + 2) * (tiling->tensor ? 1.2 : 3));
  return nodes * (cycles / card.cyclesPerSecond + 1e-11) + grid * (2 + 0.7 * halo) / card.bytesPerSecond;
}

double sortSeconds(const CudaDevice&, const Tiling&, int64_t nodes) { return 4e-5 + 7e-11 * nodes; }

double fourierSeconds(const CudaDevice& device, const Geometry& geometry, const std::vector<Schedule>& passes) {
  return bytesOfGrid(geometry) * (passes.empty() ? 8 : 4.5) / device.card().bytesPerSecond;
}

}  // namespace cunfft
