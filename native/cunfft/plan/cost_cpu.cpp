#include "cunfft/plan/cost_cpu.h"

#include "cunfft/device/parallel_cpu.h"
#include "cunfft/fft/axis_cpu.h"
#include "cunfft/window/taps_cpu.h"

namespace cunfft {
namespace {

namespace seconds = tuning::seconds;

double copySeconds(const Shape& box, Precision arithmetic) {
  const double row = seconds::copyRow + seconds::copyByte * box[cellAxis] * complexBytes(arithmetic);
  return seconds::copyBox + box[planeAxis] * box[rowAxis] * row;
}

/// The share of its own window's stores that a node pays for, among evenly spread nodes.
double storeShare(const Tiling& tiling, int64_t nodes) {
  const double nodesPerStep = static_cast<double>(nodes) * tiling.cover.vectorCells / volume(tiling.cells);
  const double followers = std::min<double>(tiling.cover.squadNodes - 1, 0.7 * nodesPerStep * tuning::squadSpan);
  const double lag = std::min(followers / nodesPerStep, followers * tuning::squadSpan / 2);
  return (1 + lag / tiling.width) / (1 + followers);
}

int vectorsPerPass(const Tiling& tiling, int64_t batch, int64_t gridBytes, double tapShare, int threads) {
  // Whole grids for each thread where they are small enough, so that none passes from one core's cache to another's.
  const int64_t cached =
      gridBytes > tuning::ownGridBytes ? 1 : threads * ceilDiv(tuning::passBytesPerThread, gridBytes);
  const int64_t sharing =
      tapShare > tuning::sharedTapShare ? std::min(tileGroupSize(tiling), tuning::mostPassBytes / gridBytes) : 1;
  return static_cast<int>(std::max<int64_t>(1, std::min(batch, std::max(cached, sharing))));
}

size_t largestScratchBytes(const Tiling& tiling, const GridLayout& layout) {
  size_t bytes = tiling.copyBytes + TapEvaluator::chunkBytes(tiling);
  for (const int64_t length : {layout.planes, layout.rows, layout.rowCells}) {
    bytes = std::max(bytes, LineBlock(length, tiling.arithmetic).bytes);
  }
  return bytes;
}

}  // namespace

GriddingCost::GriddingCost(const Tiling& tiling, int64_t nodes) {
  Shape copy;
  for (int axis = 0; axis < maxDims; ++axis) copy[axis] = tiling.tileCells[axis] + tiling.halo[axis];
  tileCopy = copySeconds(copy, tiling.arithmetic);
  footprintCopy = copySeconds(tiling.footprint, tiling.arithmetic);

  const bool wide = tiling.cover.vectorCells * complexBytes(tiling.arithmetic) == 64;
  const double update = (wide ? seconds::wideUpdate : seconds::narrowUpdate) * storeShare(tiling, nodes);
  const double vectors = static_cast<double>(volume(tiling.footprint)) / tiling.cover.vectorCells;
  taps = seconds::tap * tiling.dims * tiling.width;
  node = taps + seconds::sample + (tiling.sortsPencils() ? seconds::joinSquad : 0) +
         vectors * (seconds::vectorLoad + update) / 2;
}

int64_t tileGroupSize(const Tiling& tiling) { return std::max<int64_t>(1, tuning::tileGroupBytes / tiling.copyBytes); }

int64_t longestSum(const Workload& workload, int64_t terms) {
  // Half of what is safe is left for adding up the copies. Where that is too little, equal chains are the shortest.
  const auto equal = static_cast<int64_t>(std::sqrt(static_cast<double>(terms)));
  return std::max<int64_t>({workload.safeAdditions / 2, equal, tuning::chunkNodes});
}

double sortSeconds(const Tiling& tiling, int64_t nodes) {
  return nodes *
         (seconds::sortNode + seconds::sortAxis * tiling.dims + (tiling.sortsPencils() ? seconds::sortPencil : 0));
}

std::array<double, maxDims> passSeconds(const Geometry& geometry) {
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

Cost estimateOnCpu(const Geometry& geometry, const Workload& workload, int threads) {
  const Tiling tiling(geometry);
  const GridLayout layout(geometry);
  const GriddingCost gridding(tiling, workload.nodes);
  const auto gridBytes = static_cast<int64_t>(layout.vectorPitch * complexBytes(geometry.arithmetic));
  const auto nodes = static_cast<double>(workload.nodes);
  const auto batch = static_cast<double>(workload.batch);

  const double pieces = std::max<double>(volume(tiling.tiles), nodes / longestSum(workload, 0));
  const auto passes = passSeconds(geometry);
  const double oneVector = pieces * gridding.piece(nodes / pieces) + passes[0] + passes[1] + passes[2];
  const double taps = nodes * gridding.taps;
  const int perPass = vectorsPerPass(tiling, workload.batch, gridBytes, taps / oneVector, threads);
  const double savedTaps = taps - taps / std::min<double>(perPass, tileGroupSize(tiling));
  const double work = sortSeconds(tiling, workload.nodes) + batch * (oneVector - savedTaps);
  const double traffic = batch * seconds::memoryByte * std::max(0.0, gridBytes - tuning::cacheBytes);

  return {.seconds = work / threads + traffic,
          .nodeBytes = sortedBytes(tiling, workload.nodes) + sortScratchBytes(tiling, workload.nodes, threads),
          .vectorBytes = gridBytes + budgetedScratchBytes(largestScratchBytes(tiling, layout), threads),
          .vectorsPerPass = perPass};
}

double secondsPerTermOnCpu(int threads) { return seconds::term / threads; }

}  // namespace cunfft
