#include "cunfft/operations/transform/verify.h"
#include <ranges>

#include "cunfft/device/vector_math.h"
#include "cunfft/direct/direct.h"
#include "cunfft/operations/error_estimate.h"
#include "cunfft/operations/memory_budget.h"

namespace cunfft {
namespace {

const Choice exactSum;

DirectSum sumOver(const TransformJob& job, const NodeView& nodes) {
  return {job.inputs.direction, nodes, job.inputs.nodes.dims(), job.inputs.nodes.modes(), job.convention};
}

/// The row of the maps that belongs to one coil of one image.
int64_t mapOf(const TransformInputs& inputs, int64_t image, int64_t coil) {
  return (inputs.hasMapsPerItem ? image / inputs.imagesPerItem() : 0) * inputs.coils + coil;
}

/// The probes are by row of samples.
void sumForward(Context& context, const TransformJob& job, std::map<int64_t, Probes>& rows) {
  const TransformInputs& inputs = job.inputs;
  for (auto& [row, probes] : rows) {
    const int64_t image = row / inputs.coils;
    const Nodes nodes = inputs.nodesOf({image / inputs.imagesPerItem(), 1}).loadPicked(context, probes.outputs);
    const Buffer modes = inputs.loadData(context, {image, 1}, {}, exactSum);
    if (inputs.maps) {
      const Block map = inputs.modesBlock({mapOf(inputs, image, row % inputs.coils), 1});
      multiplyBy(context, modes, loadValues(context, *inputs.maps, map, Values::complex, Precision::float64));
    }
    probes.add(context, [&](void* output) { sumDirectly(context, sumOver(job, nodes.view), modes.data(), output, 1); });
  }
}

/// The conjugates of a map's values at the probes. None if there are no maps.
std::vector<Complex<double>> coilFactors(const TransformInputs& inputs, int64_t map, const Probes& probes) {
  std::vector<Complex<double>> factors;
  if (!inputs.maps) return factors;
  for (const int64_t mode : probes.outputs) {
    Complex<double> value{};
    inputs.maps->read({map * inputs.modeCount() + mode, 1}, Values::complex, &value.re);
    factors.push_back(value.conjugate());
  }
  return factors;
}

/// The probes are by image.
void sumAdjoint(Context& context, Cache& cache, const TransformJob& job, int64_t item,
                std::map<int64_t, Probes>& images) {
  const TransformInputs& inputs = job.inputs;
  const std::ranges::subrange own(images.lower_bound(item * inputs.imagesPerItem()),
                                  images.lower_bound((item + 1) * inputs.imagesPerItem()));
  if (own.empty()) return;
  // A node takes up to 48 bytes with its sample and weight.
  for (const Range range : MemoryBudget(context.device).share(0.5).split(inputs.nodeCount(), 48)) {
    const Range inAll{item * inputs.nodeCount() + range.first, range.count};
    const Nodes nodes = inputs.nodes.load(context, inAll);
    const auto weights = inputs.loadWeights(context, cache, inAll, Precision::float64);
    for (auto& [image, probes] : own) {
      const Buffer selection = context.copyOf(probes.outputs);
      DirectSum sum = sumOver(job, nodes.view);
      sum.weights = weights->data<double>();
      sum.selection = selection.data<int64_t>();
      sum.selected = std::ssize(probes.outputs);
      for (int64_t coil = 0; coil < inputs.coils; ++coil) {
        const Buffer samples = inputs.loadData(context, {image * inputs.coils + coil, 1}, range, exactSum);
        probes.add(
            context, [&](void* output) { sumDirectly(context, sum, samples.data(), output, 1); },
            coilFactors(inputs, mapOf(inputs, image, coil), probes));
      }
    }
  }
}

}  // namespace

double measureError(Context& context, Cache& cache, const TransformJob& job) {
  const TransformInputs& inputs = job.inputs;
  if (inputs.forward()) {
    ErrorEstimate estimate(context, job.output, inputs.images * inputs.coils, inputs.nodeCount(), job.verify);
    sumForward(context, job, estimate.probes);
    return estimate.relativeError();
  }
  ErrorEstimate estimate(context, job.output, inputs.images, inputs.modeCount(), job.verify);
  for (int64_t item = 0; item < inputs.items; ++item) sumAdjoint(context, cache, job, item, estimate.probes);
  return estimate.relativeError();
}

}  // namespace cunfft
