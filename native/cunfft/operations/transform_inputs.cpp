#include "cunfft/operations/transform_inputs.h"
#include "cunfft/arrays/coverage.h"
#include "cunfft/arrays/distinct.h"
#include "cunfft/core/error.h"

namespace cunfft {
namespace {

/// What a sample of the nodes says of them all.
struct NodeProfile {
  std::optional<double> distinct;
  double coverage;
  bool inRuns;
};

}  // namespace

void TransformInputs::checkSizes() const {
  data.expectSize(vectors * (forward() ? modeCount() : nodes.count()));
  if (weights) weights->expectSize(nodes.count());
}

Buffer TransformInputs::loadData(Context& context, Range rows, Range nodeRange, const Choice& choice) const {
  const Block block = forward() ? modesBlock(rows) : samplesBlock(rows, nodeRange);
  return loadValues(context, data, block, choice.realSamples() ? Values::real : Values::complex, choice.arithmetic());
}

Buffer TransformInputs::loadWeights(Context& context, Range nodeRange, Precision arithmetic) const {
  return weights ? loadValues(context, *weights, Block::ofRow(nodeRange), Values::real, arithmetic) : Buffer{};
}

Problem TransformInputs::withSizes(Cache& cache, Problem problem) const {
  const std::string name = "profile " + nodes.key();
  auto profile = cache.find<NodeProfile>(name);
  if (!profile) {
    profile = std::make_shared<NodeProfile>(
        NodeProfile{countDistinctNodes(nodes), estimateCoverage(nodes), comeInRuns(nodes)});
    if (!nodes.key().empty()) cache.keep(name, profile, 0);
  }
  problem.dims = nodes.dims();
  problem.modes = nodes.modes();
  problem.nodes = nodes.count();
  problem.batch = vectors;
  problem.realSamples = !forward() && !data.isComplex();
  problem.distinctNodes = profile->distinct;
  problem.coverage = profile->coverage;
  problem.inRuns = profile->inRuns;
  return problem;
}

}  // namespace cunfft
