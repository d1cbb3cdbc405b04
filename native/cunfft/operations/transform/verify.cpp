#include "cunfft/operations/transform/verify.h"
#include "cunfft/direct/direct.h"
#include "cunfft/operations/error_estimate.h"
#include "cunfft/operations/memory_budget.h"

namespace cunfft {
namespace {

const Choice exactSum;

void addSums(Context& context, const DirectSum& sum, const Buffer& input, Probes& probes) {
  probes.add(context, [&](void* output) { sumDirectly(context, sum, input.data(), output, 1); });
}

DirectSum sumOver(const TransformJob& job, const NodeView& nodes) {
  return {job.inputs.direction, nodes, job.inputs.nodes.dims(), job.inputs.nodes.modes(), job.convention};
}

void sumForward(Context& context, const TransformJob& job, std::map<int64_t, Probes>& vectors) {
  for (auto& [vector, probes] : vectors) {
    const Nodes nodes = job.inputs.nodes.loadPicked(context, probes.outputs);
    addSums(context, sumOver(job, nodes.view), job.inputs.loadData(context, {vector, 1}, {}, exactSum), probes);
  }
}

void sumAdjoint(Context& context, const TransformJob& job, std::map<int64_t, Probes>& vectors) {
  // A node takes up to 48 bytes with its sample and weight.
  for (const Range range : MemoryBudget(context.device).share(0.5).split(job.inputs.nodes.count(), 48)) {
    const Nodes nodes = job.inputs.nodes.load(context, range);
    const Buffer weights = job.inputs.loadWeights(context, range, Precision::float64);
    for (auto& [vector, probes] : vectors) {
      const Buffer selection = context.copyOf(probes.outputs);
      DirectSum sum = sumOver(job, nodes.view);
      sum.weights = weights.data<double>();
      sum.selection = selection.data<int64_t>();
      sum.selected = std::ssize(probes.outputs);
      addSums(context, sum, job.inputs.loadData(context, {vector, 1}, range, exactSum), probes);
    }
  }
}

}  // namespace

double measureError(Context& context, const TransformJob& job) {
  const TransformInputs& inputs = job.inputs;
  const int64_t outputs = inputs.forward() ? inputs.nodes.count() : inputs.modeCount();
  ErrorEstimate estimate(context, job.output, inputs.vectors, outputs, job.verify);
  inputs.forward() ? sumForward(context, job, estimate.probes) : sumAdjoint(context, job, estimate.probes);
  return estimate.relativeError();
}

}  // namespace cunfft
