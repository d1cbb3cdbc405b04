#pragma once

#include <optional>

#include "cunfft/fft/fourier_cuda.h"
#include "cunfft/sort/tiling_cuda.h"

namespace cunfft {

inline int vectorsPerPass(const CudaDevice& device, const Geometry& geometry, const Workload& workload) {
  // A multiple of what a warp takes together, if there is room for that.
  const auto room = static_cast<int64_t>(device.tuning.passBytes / bytesOfGrid(geometry));
  return static_cast<int>(std::max<int64_t>(1, std::min(workload.batch, room >= 4 ? room / 4 * 4 : room / 2 * 2)));
}

/// The ways to tile this geometry that the caps and the card allow.
std::vector<Tiling> candidateTilings(const CudaDevice& device, const Geometry& geometry, const Workload& workload);

/// Without a tiling the nodes stay unsorted, and the general kernels run.
std::unique_ptr<Gridder> makeCudaGridder(CudaDevice& device, const Geometry& geometry,
                                         const std::optional<Tiling>& tiling);

}  // namespace cunfft
