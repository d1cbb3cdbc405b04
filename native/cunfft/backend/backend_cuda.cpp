// The CUDA device's answers to the planner.

#include <algorithm>

#include "cunfft/backend/backend.h"
#include "cunfft/backend/cost_cuda.h"
#include "cunfft/backend/tilings_cuda.h"
#include "cunfft/convolution/exact_sums_cuda.h"
#include "cunfft/convolution/gridder_cuda.h"
#include "cunfft/fft/fourier_cuda.h"
#include "cunfft/grid/sizes.h"
#include "cunfft/sort/sort_cuda.h"

namespace cunfft {
namespace {

/// Plans are mostly run more than once, so the sort counts for less than the transform.
constexpr double sortWeight = 0.2;

struct Gridding {
  std::optional<Tiling> tiling;
  double seconds;
};

Gridding bestGridding(const CudaDevice& device, const Geometry& geometry, const Workload& workload) {
  const auto priced = [&](const std::optional<Tiling>& tiling) {
    const double sort = tiling ? sortWeight * sortSeconds(device, *tiling, workload) : 0;
    return Gridding{tiling, convolutionSeconds(device, geometry, workload, tiling) + sort};
  };
  const std::vector<Tiling> tilings = candidateTilings(device, geometry, workload);
  Gridding best = priced(std::nullopt);
  // Unsorted, nobody knows how many nodes fall on one cell, so all of them must be able to.
  if (workload.nodes > workload.safeAdditions && !tilings.empty()) best.seconds = INFINITY;
  for (const Tiling& tiling : tilings) {
    const Gridding candidate = priced(tiling);
    if (candidate.seconds < best.seconds) best = candidate;
  }
  return best;
}

}  // namespace

void warmUpBackend() {}

std::vector<int64_t> gridSizes(int64_t least) {
  static constexpr int primes[] = {2, 3, 5, 7};
  // Rows of whole cache lines, and for long lines factors that split them into two passes.
  const int64_t smallest = nextSmooth(least, primes, least <= 64 ? 2 : least <= 256 ? 8 : least <= 16384 ? 16 : 256);
  // A little more may buy radices that keep more threads busy.
  const int64_t rounder =
      nextSmooth(least, primes, std::max<int64_t>(2, std::bit_floor(static_cast<uint64_t>(least)) / 8));
  if (rounder > smallest) return {smallest, rounder};
  return {smallest};
}

bool takesRealSamples(const Device& device, const Geometry& geometry) {
  Geometry real = geometry;
  real.realSamples = true;
  return geometry.dims > 1 && !schedulePasses(CudaDevice::of(device), real).empty();
}

GridStrides stridesOf(const Geometry& geometry) {
  const int64_t cells = volume(geometry.grid);
  return {1, cells, cells, cells, cells};
}

Cost estimateCost(const Device& device, const Geometry& geometry, const Workload& workload) {
  const CudaDevice& gpu = CudaDevice::of(device);
  const Gridding gridding = bestGridding(gpu, geometry, workload);
  const std::vector<Schedule> passes = schedulePasses(gpu, geometry);
  const size_t gridBytes = bytesOfGrid(geometry);
  const int vectors = vectorsPerPass(gpu, geometry, workload);
  const size_t sumBytes = workload.repeatable ? exactSumsFactor * gridBytes : 0;
  const size_t tableBytes = geometry.dims == 1 ? geometry.modes[0] / 2 * realBytes(geometry.arithmetic) : 0;
  return {.seconds = gridding.seconds + static_cast<double>(workload.batch) * fourierSeconds(gpu, geometry, passes),
          .nodeBytes = tableBytes + (gridding.tiling ? SortedNodes::bytesFor(*gridding.tiling, workload.nodes) : 0),
          // cuFFT's workspace is at most another grid for the sizes that are chosen.
          .vectorBytes = gridBytes + std::max(sumBytes, passes.empty() ? gridBytes : 0),
          .sumBytes = sumBytes,
          .vectorsPerPass = vectors,
          .sharesTaps = gridding.tiling && gridding.tiling->vectorsTogether(vectors) > 1,
          .passesPerFilter =
              static_cast<int>(std::max(gpu.tuning.leastFilterPasses, gpu.tuning.ampleBytes / (vectors * gridBytes))),
          .filterShare = filtersInPasses(geometry, passes) ? rates::filterShare : 1};
}

std::unique_ptr<Gridder> makeGridder(Context& context, const Geometry& geometry, const Workload& workload) {
  return makeCudaGridder(geometry, bestGridding(CudaDevice::of(context.device), geometry, workload).tiling);
}

std::unique_ptr<Fourier> makeFourier(Context& context, const Geometry& geometry) {
  CudaContext& cuda = CudaContext::of(context);
  const std::vector<Schedule> passes = schedulePasses(cuda.gpu, geometry);
  return passes.empty() ? makeWholeFourier(cuda, geometry) : makePrunedFourier(cuda, geometry, passes);
}

}  // namespace cunfft
