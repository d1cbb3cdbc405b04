#include "cunfft/backend/backend.h"
#include "cunfft/convolution/cost_cpu.h"
#include "cunfft/convolution/gridder_cpu.h"
#include "cunfft/convolution/taps_cpu.h"
#include "cunfft/device/parallel_cpu.h"
#include "cunfft/fft/fourier_cpu.h"

namespace cunfft {
namespace {

namespace seconds = tuning::seconds;

int vectorsPerPass(const Tiling& tiling, int64_t batch, int64_t gridBytes, double tapShare, int threads) {
  // Whole grids for each thread where they are small enough, so that none passes from one core's cache to another's.
  const int64_t cached =
      gridBytes > tuning::ownGridBytes ? 1 : threads * ceilDiv(tuning::passBytesPerThread, gridBytes);
  const int64_t sharing =
      tapShare > tuning::sharedTapShare ? std::min(tileGroupSize(tiling), tuning::mostPassBytes / gridBytes) : 1;
  return static_cast<int>(std::max<int64_t>(1, std::min(batch, std::max(cached, sharing))));
}

}  // namespace

void warmUpBackend() { lineLengthsFrom(1); }

std::vector<int64_t> gridSizes(int64_t least) { return cpuGridSizes(least); }

bool takesRealSamples(const Device& /*device*/, const Geometry& /*geometry*/) { return false; }

GridStrides stridesOf(const Geometry& geometry) {
  const GridLayout layout(geometry);
  return {layout.rows, layout.rowCells, layout.rowPitch, layout.planePitch, layout.vectorPitch};
}

Cost estimateCost(const Device& device, const Geometry& geometry, const Workload& workload) {
  const int threads = device.threadCount();
  const Tiling tiling(geometry);
  const GridLayout layout(geometry);
  const GriddingCost gridding(tiling, workload.nodes);
  const auto gridBytes = static_cast<int64_t>(layout.vectorPitch * complexBytes(geometry.arithmetic));
  const auto nodes = static_cast<double>(workload.nodes);
  const auto batch = static_cast<double>(workload.batch);

  const double pieces = std::max<double>(volume(tiling.tiles), nodes / longestSum(workload, 0));
  const FourierCost fourier(geometry, threads);
  const double oneVector = pieces * gridding.piece(nodes / pieces) + fourier.seconds;
  const double taps = nodes * gridding.taps;
  const int perPass = vectorsPerPass(tiling, workload.batch, gridBytes, taps / oneVector, threads);
  const double savedTaps = taps - taps / std::min<double>(perPass, tileGroupSize(tiling));
  const double work = sortSeconds(tiling, workload.nodes) + batch * (oneVector - savedTaps);
  const double traffic = batch * seconds::memoryByte * std::max(0.0, gridBytes - tuning::cacheBytes);
  const size_t tileScratchBytes = budgetedScratchBytes(tiling.copyBytes + TapEvaluator::chunkBytes(tiling), threads);

  return {.seconds = work / threads + traffic,
          .nodeBytes = sortedBytes(tiling, workload.nodes) + sortScratchBytes(tiling, workload.nodes, threads),
          .vectorBytes = gridBytes + fourier.tableBytes + std::max(tileScratchBytes, fourier.scratchBytes),
          .vectorsPerPass = perPass,
          .sharesTaps = std::min<int64_t>(workload.batch, tileGroupSize(tiling)) > 1};
}

std::unique_ptr<Gridder> makeGridder(Context& context, const Geometry& geometry, const Workload& workload) {
  return makeCpuGridder(geometry, workload, context.device.threadCount());
}

std::unique_ptr<Fourier> makeFourier(Context& context, const Geometry& geometry) {
  return geometry.dims == 1 ? makeFoldedFourier(context, geometry) : makePrunedFourier(context, geometry);
}

}  // namespace cunfft
