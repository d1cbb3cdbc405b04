#include "cunfft/device/for_each.h"
#include "cunfft/solve/density.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

/// The smoothing must not resolve a lattice of one node a mode, and should blur no further than that.
/// With 4 cells such a lattice's weights are 2% off on each axis.
constexpr int width = 5;
constexpr int oversampling = 2;

}  // namespace

Geometry densityGeometry(int dims, const Shape& modes) {
  Geometry geometry{dims, modes, {1, 1, 1}, leastSquaresWindow(width, oversampling)};
  for (int axis = 0; axis < dims; ++axis) geometry.grid[axis] = std::max<int64_t>(oversampling * modes[axis], 8);
  return geometry;
}

Buffer densityWeights(Device& device, const Geometry& geometry, Gridder* gridder, int64_t nodes, int64_t steps,
                      const std::function<void(int64_t done)>& afterStep) {
  Buffer result = device.allocate(nodes * sizeof(double));
  const Buffer exchange = device.allocate(nodes * sizeof(Value));
  double* weights = result.data<double>();
  Value* samples = exchange.data<Value>();
  const double even = 1 / static_cast<double>(nodes);
  forEach(device, "evenWeights", nodes, [=] CUNFFT_PORTABLE(int64_t node) {
    weights[node] = even;
    samples[node] = {even, 0};
  });
  if (gridder == nullptr) return result;

  // The taps add up to 1, so right weights leave the share of one cell in each cell.
  const double cellShare = 1 / static_cast<double>(volume(geometry.grid));
  const Buffer grid = device.allocate(device.stridesOf(geometry).vectorPitch * sizeof(Value));
  for (int64_t step = 1; step <= steps; ++step) {
    device.time(Step::convolution, [&] {
      gridder->spread(samples, nullptr, grid.data(), 1);
      gridder->interpolate(grid.data(), samples, 1);
    });
    forEach(device, "divideWeights", nodes, [=] CUNFFT_PORTABLE(int64_t node) {
      if (samples[node].re > 0) weights[node] *= cellShare / samples[node].re;
      samples[node] = {weights[node], 0};
    });
    afterStep(step);
  }
  return result;
}

}  // namespace cunfft
