#include "cunfft/arrays/distinct.h"

#include "cunfft/core/sampling.h"

namespace cunfft {
namespace {

/// With more than this, the error's safety margin hardly changes, and the sample says little.
constexpr double plenty = 512;

}  // namespace

std::optional<double> countDistinctNodes(const NodeArray& nodes) {
  std::vector<double> storage;
  const NodeView sample = nodes.pick(spreadSample(nodes.count(), distinctSampleSize), storage);
  if (!std::isfinite(peakOf(storage.data(), std::ssize(storage)))) return std::nullopt;
  return countDistinctNodes(sample, nodes.count(), nodes.dims(), nodes.modes());
}

std::optional<double> countDistinctNodes(const NodeView& sample, int64_t count, int dims, const Shape& modes) {
  if (sample.count < 2) return std::nullopt;
  std::vector<std::array<double, maxDims>> cycles(sample.count);
  for (int64_t node = 0; node < sample.count; ++node) {
    for (int axis = 0; axis < dims; ++axis) cycles[node][axis] = sample.cycles(node, axis).high;
  }

  // The mean squared correlation of two nodes' samples of noise is the reciprocal of the count. A triangle one mode
  // wide stands for the squared Dirichlet kernel, which has the same area.
  double overlap = 0;
  for (int64_t node = 0; node < sample.count; ++node) {
    for (int64_t other = 0; other < node; ++other) {
      double product = 1;
      for (int axis = 0; axis < dims && product > 0; ++axis) {
        const double apart = std::fabs(cycles[node][axis] - cycles[other][axis]);
        product *= std::max(0.0, 1 - std::min(apart, 1 - apart) * static_cast<double>(modes[axis]));
      }
      overlap += product;
    }
  }
  const double pairs = static_cast<double>(sample.count * (sample.count - 1)) / 2;
  const double distinct = 1 / (overlap / pairs + 1 / static_cast<double>(count));
  if (distinct > plenty) return std::nullopt;
  // Powers of two let similar nodes share a cached choice.
  return std::exp2(std::floor(std::log2(std::max(1.0, distinct))));
}

}  // namespace cunfft
