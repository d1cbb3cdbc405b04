#pragma once

#include <bit>

#include "cunfft/device/device_cuda.h"
#include "cunfft/sort/tiling_cuda.h"

namespace cunfft {

/// More vectors in a pass run faster, as fewer launches leave the card idle, but their grids take memory.
inline int vectorsPerPass(const CudaDevice& device, const Geometry& geometry, const Workload& workload) {
  if (workload.hasAllGrids) return static_cast<int>(workload.batch);
  const Tuning& tuning = device.tuning;
  const size_t valueBytes = complexBytes(geometry.arithmetic);
  const size_t arrayBytes = workload.batch * (workload.nodes + volume(geometry.modes)) * valueBytes;
  const size_t doubledGridBytes = volume(geometry.modes) * valueBytes << geometry.dims;
  const size_t severalGrids = std::min(tuning.gridsPerPass * bytesOfGrid(geometry), tuning.ampleBytes);
  const size_t bytes = std::clamp(std::max({arrayBytes / tuning.arraysPerPass, doubledGridBytes, severalGrids}),
                                  tuning.minPassBytes, tuning.maxPassBytes);
  const auto room = std::max<int64_t>(1, bytes / bytesOfGrid(geometry));
  if (room >= workload.batch) return static_cast<int>(std::max<int64_t>(1, workload.batch));
  // Whole groups of what a sweep's warp takes together.
  const int64_t group =
      geometry.dims == 1 ? 1 : std::min<int64_t>(std::bit_floor(uint64_t(room)), geometry.realSamples ? 8 : 4);
  const int64_t passes = ceilDiv(workload.batch, room / group * group);
  return static_cast<int>(ceilDiv(ceilDiv(workload.batch, passes), group) * group);
}

/// The ways to tile this geometry that the caps and the card allow.
std::vector<Tiling> candidateTilings(const CudaDevice& device, const Geometry& geometry, const Workload& workload);

}  // namespace cunfft
