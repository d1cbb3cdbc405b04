#include "cunfft/plan/cost_cpu.h"

#include "cunfft/fft/sizes.h"

namespace cunfft {

std::vector<int64_t> cpuGridSizes(int64_t least) { return {nextSmooth(least, std::array{2, 3, 5}, 2)}; }

Cost estimateOnCpu(const Geometry& geometry, const Workload& workload, int threads) {
  const auto cells = static_cast<double>(volume(geometry.grid));
  const double taps = workload.nodes * (std::pow(geometry.width(), geometry.dims) + 50);
  return {.seconds = 1e-9 * workload.batch * (taps + cells * std::log2(cells)) / threads,
          .vectorBytes = volume(geometry.grid) * complexBytes(geometry.arithmetic)};
}

double secondsPerTermOnCpu(int threads) { return 3e-9 / threads; }

}  // namespace cunfft
