#include "cunfft/plan/cost_cpu.h"

#include "cunfft/device/parallel_cpu.h"
#include "cunfft/fft/axis_cpu.h"
#include "cunfft/plan/tuning_cpu.h"
#include "cunfft/sort/sort_cpu.h"

namespace cunfft {

GriddingCost::GriddingCost(const Tiling& tiling) {
  const double valueBytes = complexBytes(tiling.arithmetic);
  const auto copySeconds = [&](const Shape& box) {
    return 40e-9 + box[planeAxis] * (10e-9 + box[rowAxis] * (2e-9 + 1.5e-9 / 64 * valueBytes * box[cellAxis]));
  };
  Shape copy;
  for (int axis = 0; axis < maxDims; ++axis) copy[axis] = tiling.tileCells[axis] + tiling.halo[axis];
  tileCopy = copySeconds(copy);
  footprintCopy = copySeconds(tiling.footprint);
  taps = tiling.dims * (0.5e-9 + 0.2e-9 * tiling.width);
  node = taps + 4e-9 +
         volume(tiling.footprint) / tiling.cover.vectorCells *
             (tiling.cover.vectorCells * valueBytes == 64 ? 0.4e-9 : 0.26e-9);
}

int64_t tileGroupSize(const Tiling& tiling) { return std::max<int64_t>(1, tuning::tileGroupBytes / tiling.copyBytes); }

int64_t longestSum(const Workload& workload, int64_t terms) {
  // Half of what is safe is left for adding up the copies. Where that is too little, equal chains are the shortest.
  return std::max<int64_t>(
      {workload.safeAdditions / 2, static_cast<int64_t>(std::sqrt(static_cast<double>(terms))), 64});
}

double sortSeconds(const Tiling& tiling, int64_t nodes) { return nodes * (3e-9 + 2e-9 * tiling.dims); }

std::array<double, maxDims> passSeconds(const Geometry& geometry) {
  const GridLayout layout(geometry);
  const Shape modes = asLastAxes(geometry.modes, geometry.dims);
  const Shape lengths = {layout.planes, layout.rows, layout.rowCells};
  std::array<double, maxDims> seconds = {};
  auto points = static_cast<double>(volume(lengths));
  for (int axis = cellAxis; axis >= 0 && lengths[axis] > 1; --axis) {
    seconds[axis] =
        points * (secondsPerPoint(lengths[axis], geometry.arithmetic) + 0.06e-9 * complexBytes(geometry.arithmetic));
    if (geometry.dims > 1) points *= static_cast<double>(modes[axis]) / static_cast<double>(lengths[axis]);
  }
  return seconds;
}

Cost estimateOnCpu(const Geometry& geometry, const Workload& workload, int threads) {
  const Tiling tiling(geometry);
  const GridLayout layout(geometry);
  const GriddingCost gridding(tiling);
  const size_t gridBytes = layout.vectorPitch * complexBytes(geometry.arithmetic);
  const auto nodes = static_cast<double>(workload.nodes);
  const auto batch = static_cast<double>(workload.batch);

  const double pieces = std::max<double>(volume(tiling.tiles), nodes / longestSum(workload, 0));
  const auto passes = passSeconds(geometry);
  const double vectorSeconds = pieces * gridding.piece(nodes / pieces) + passes[0] + passes[1] + passes[2];
  const bool sharesTaps = nodes * gridding.taps > 0.05 * vectorSeconds;
  const int64_t cached = std::max<int64_t>(threads, 4) * (int64_t{1} << 20) / gridBytes;
  const int64_t perPass =
      std::clamp<int64_t>(std::max(cached, sharesTaps ? std::min<int64_t>(8, tileGroupSize(tiling)) : 1), 1,
                          std::clamp<int64_t>(workload.batch, 1, 1024));
  const double shared = 1 - 1.0 / std::min(perPass, tileGroupSize(tiling));

  size_t scratchBytes = tiling.copyBytes + tuning::tileGroupBytes / 8;
  for (const int64_t length : {layout.planes, layout.rows, layout.rowCells})
    scratchBytes = std::max(scratchBytes, LineBlock(length, geometry.arithmetic).bytes);
  return {.seconds = (sortSeconds(tiling, workload.nodes) + batch * (vectorSeconds - shared * nodes * gridding.taps)) /
                     threads,
          .nodeBytes = sortedBytes(tiling, workload.nodes) + sortScratchBytes(tiling, workload.nodes, threads),
          .vectorBytes = gridBytes + budgetedScratchBytes(scratchBytes, threads),
          .vectorsPerPass = static_cast<int>(perPass)};
}

double secondsPerTermOnCpu(int threads) { return 40e-9 / threads; }

}  // namespace cunfft
