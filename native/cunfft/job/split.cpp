#include "cunfft/job/split.h"

#include <iomanip>

#include "cunfft/core/error.h"

namespace cunfft {
namespace {

/// Parts with fewer nodes would spend all their time on the grid.
constexpr int64_t fewestNodes = 1024;
/// The rest is for tables and the allocator's rounding.
constexpr double usableShare = 0.95;

[[noreturn]] void refuse(const TransformInputs& inputs, double needed, double budget) {
  std::string shape;
  for (const int64_t modes : inputs.request.modes) shape += text(shape.empty() ? "" : " × ", modes);
  throw Error(code::outOfMemory,
              text("modes: a transform with ", shape, " modes needs at least ", std::setprecision(3), needed / 1e9,
                   " GB of memory, and this device has ", budget / 1e9, " GB"),
              "modes");
}

}  // namespace

Split splitToFit(Context& context, const TransformInputs& inputs, const Problem& problem) {
  const double budget = usableShare * static_cast<double>(context.device.budgetBytes());
  double modeCount = 1;
  for (const int64_t modes : problem.modes) modeCount *= static_cast<double>(modes);
  // Before any planning, whose sizes could overflow.
  const double leastBytes = modeCount * static_cast<double>(complexBytes(problem.arithmetic));
  if (leastBytes > budget) refuse(inputs, leastBytes, budget);

  Problem part = problem;
  for (int64_t parts = std::max<int64_t>(1, ceilDiv(problem.nodes, maxPlanNodes));; parts *= 2) {
    part.nodes = ceilDiv(problem.nodes, parts);
    const Choice choice = cachedChoice(context.device, context.cache, part);
    const auto nodes = static_cast<double>(part.nodes);
    const auto valueBytes = static_cast<double>(complexBytes(choice.arithmetic()));
    const double nodeBytes = static_cast<double>(choice.cost.nodeBytes) +
                             nodes * (static_cast<double>(inputs.nodes.bytesPerNode()) + (inputs.weights ? 8 : 0));
    const double gridBytes = static_cast<double>(choice.cost.vectorBytes) * choice.cost.vectorsPerPass;
    // An adjoint in parts holds their running total too.
    const double vectorBytes = valueBytes * (nodes + modeCount * (parts > 1 && !inputs.forward() ? 2 : 1));
    const double vectors = std::floor((budget - nodeBytes - gridBytes) / vectorBytes);
    if (vectors >= 1) {
      const double batch = std::max(1.0, static_cast<double>(problem.batch));
      return {std::max<int64_t>(1, part.nodes), static_cast<int64_t>(std::min(vectors, batch)), choice.arithmetic()};
    }
    if (part.nodes <= fewestNodes) refuse(inputs, nodeBytes + gridBytes + vectorBytes, budget);
  }
}

}  // namespace cunfft
