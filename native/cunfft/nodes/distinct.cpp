#include "cunfft/nodes/distinct.h"

#include "cunfft/core/sampling.h"

namespace cunfft {
namespace {

constexpr int64_t sampleSize = 96;
/// With more than this, the error's safety margin hardly changes, and the sample says little.
constexpr double plenty = 512;

}  // namespace

std::optional<double> countDistinctNodes(const NodeArray& nodes) {
  std::vector<double> storage;
  const NodeView sample = nodes.pick(spreadSample(nodes.count(), sampleSize), storage);
  if (sample.count < 2 || !std::isfinite(peakOf(storage.data(), std::ssize(storage)))) return std::nullopt;
  std::vector<std::array<double, maxDims>> turns(sample.count);
  for (int64_t node = 0; node < sample.count; ++node) {
    for (int axis = 0; axis < nodes.dims(); ++axis) turns[node][axis] = sample.turns(node, axis).high;
  }

  // The mean squared correlation of two nodes' samples of noise is the reciprocal of the count. A triangle one mode
  // wide stands for the squared Dirichlet kernel, which has the same area.
  double overlap = 0;
  for (int64_t node = 0; node < sample.count; ++node) {
    for (int64_t other = 0; other < node; ++other) {
      double product = 1;
      for (int axis = 0; axis < nodes.dims() && product > 0; ++axis) {
        const double apart = std::fabs(turns[node][axis] - turns[other][axis]);
        product *= std::max(0.0, 1 - std::min(apart, 1 - apart) * static_cast<double>(nodes.modes()[axis]));
      }
      overlap += product;
    }
  }
  const double pairs = static_cast<double>(sample.count * (sample.count - 1)) / 2;
  const double distinct = 1 / (overlap / pairs + 1 / static_cast<double>(nodes.count()));
  if (distinct > plenty) return std::nullopt;
  // Powers of two let similar nodes share a cached choice.
  return std::exp2(std::floor(std::log2(std::max(1.0, distinct))));
}

}  // namespace cunfft
