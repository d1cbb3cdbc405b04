#include "cunfft/operations/transform/parts.h"
#include "cunfft/operations/memory_budget.h"

namespace cunfft {
namespace {

/// Parts with fewer nodes would spend all their time on the grid.
constexpr int64_t fewestNodes = 1024;
/// A transform's forecast leaves out less than a solver's does.
constexpr double usableShare = 0.95;

void requireForModes(const MemoryBudget& budget, double bytes, const Problem& problem) {
  if (budget.holds(bytes)) return;
  std::string shape = text(problem.modes[0]);
  for (int axis = 1; axis < problem.dims; ++axis) shape += text(" × ", problem.modes[axis]);
  budget.require(bytes, "modes", text("a transform with ", shape, " modes"));
}

}  // namespace

TransformParts fitTransform(Context& context, Cache& cache, const TransformInputs& inputs, const Problem& problem) {
  const MemoryBudget budget(context.device, usableShare);
  const double modeCount = countOf(problem.modes);
  // Before any planning, whose sizes could overflow.
  requireForModes(budget, modeCount * static_cast<double>(complexBytes(problem.arithmetic)), problem);

  Problem part = problem;
  for (int64_t parts = std::max<int64_t>(1, ceilDiv(problem.nodes, maxPlanNodes));; parts *= 2) {
    part.nodes = ceilDiv(problem.nodes, parts);
    const Choice choice = cachedChoice(context, cache, part);
    const auto nodes = static_cast<double>(part.nodes);
    const auto valueBytes = static_cast<double>(complexBytes(choice.arithmetic()));
    const double nodeBytes = static_cast<double>(choice.cost.nodeBytes) +
                             nodes * (static_cast<double>(inputs.nodes.bytesPerNode()) + (inputs.weights ? 8 : 0));
    const double fixedBytes = nodeBytes + static_cast<double>(choice.cost.vectorBytes) * choice.cost.vectorsPerPass;
    // An adjoint in parts holds their running total too.
    const double vectorBytes = valueBytes * (nodes + modeCount * (parts > 1 && !inputs.forward() ? 2 : 1));
    if (!budget.holds(fixedBytes + vectorBytes) && part.nodes > fewestNodes) continue;
    requireForModes(budget, fixedBytes + vectorBytes, problem);
    return {{problem.nodes, std::max<int64_t>(1, part.nodes)},
            budget.less(fixedBytes).split(problem.batch, vectorBytes),
            choice.arithmetic()};
  }
}

}  // namespace cunfft
