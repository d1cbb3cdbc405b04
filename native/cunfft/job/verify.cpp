#include "cunfft/job/verify.h"

#include <map>

#include "cunfft/core/sampling.h"
#include "cunfft/direct/direct.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

const Choice exactSum;

void addSums(Device& device, const DirectSum& sum, const Buffer& input, Probes& probes) {
  probes.add(device, [&](void* output) { sumDirectly(device, sum, input.data(), output, 1); });
}

DirectSum sumOver(const TransformInputs& inputs, const NodeView& nodes) {
  return {inputs.request.direction, nodes, inputs.nodes.dims(), inputs.nodes.modes(), inputs.request.convention};
}

void sumForward(Device& device, const TransformInputs& inputs, std::map<int64_t, Probes>& vectors) {
  for (auto& [vector, probes] : vectors) {
    std::vector<double> coordinates;
    NodeView nodes = inputs.nodes.pick(probes.outputs, coordinates);
    const Buffer onDevice = device.copyOf(coordinates);
    nodes.values = onDevice.data();
    addSums(device, sumOver(inputs, nodes), inputs.loadData(device, {vector, 1}, {}, exactSum), probes);
  }
}

void sumAdjoint(Device& device, const TransformInputs& inputs, std::map<int64_t, Probes>& vectors) {
  // A node takes up to 48 bytes with its sample and weight.
  const auto nodesPerPart = static_cast<int64_t>(std::max<size_t>(1, device.budgetBytes() / 128));
  for (int64_t first = 0; first < inputs.nodes.count(); first += nodesPerPart) {
    const Range range{first, std::min(nodesPerPart, inputs.nodes.count() - first)};
    const Nodes nodes = inputs.nodes.load(device, range);
    const Buffer weights = inputs.loadWeights(device, range, Precision::float64);
    for (auto& [vector, probes] : vectors) {
      const Buffer selection = device.copyOf(probes.outputs);
      DirectSum sum = sumOver(inputs, nodes.view);
      sum.weights = weights.data<double>();
      sum.selection = selection.data<int64_t>();
      sum.selected = std::ssize(probes.outputs);
      addSums(device, sum, inputs.loadData(device, {vector, 1}, range, exactSum), probes);
    }
  }
}

}  // namespace

void Probes::add(Device& device, const std::function<void(void* output)>& sum) {
  std::vector<Value> part(exact.size());
  const Buffer output = device.allocate(part.size() * sizeof(Value));
  sum(output.data());
  device.read(part.data(), output.data(), output.bytes());
  for (size_t index = 0; index < part.size(); ++index) exact[index] += part[index];
}

std::map<int64_t, Probes> pickProbes(int64_t batch, int64_t outputs, int64_t wanted) {
  std::map<int64_t, Probes> vectors;
  for (const int64_t flat : spreadSample(batch * outputs, wanted)) {
    Probes& probes = vectors[flat / outputs];
    probes.outputs.push_back(flat % outputs);
    probes.exact.push_back({0, 0});
  }
  return vectors;
}

double storedError(const OutputFile& output, int64_t batch, int64_t outputs, const std::map<int64_t, Probes>& vectors) {
  const ArrayReader stored({.path = output.path,
                            .offset = output.offset,
                            .descr = output.precision == Precision::float32 ? "<c8" : "<c16",
                            .shape = {batch * outputs},
                            .field = output.field});
  // Sums of squares in long double, whose range holds the square of any double.
  const auto square = [](Value value) { return Complex<long double>{value.re, value.im}.squaredModulus(); };
  long double error = 0;
  long double norm = 0;
  for (const auto& [vector, probes] : vectors) {
    for (size_t index = 0; index < probes.outputs.size(); ++index) {
      double value[2];
      stored.read({vector * outputs + probes.outputs[index], 1}, Values::complex, value);
      error += square(Value{value[0], value[1]} - probes.exact[index]);
      norm += square(probes.exact[index]);
    }
  }
  return error == 0 ? 0 : static_cast<double>(std::sqrt(error / std::max(norm, error * 1e-32L)));
}

double measureError(Device& device, const TransformInputs& inputs) {
  const TransformRequest& request = inputs.request;
  const int64_t outputs = inputs.forward() ? inputs.nodes.count() : inputs.modeCount();
  auto vectors = pickProbes(request.batch, outputs, request.verify);
  inputs.forward() ? sumForward(device, inputs, vectors) : sumAdjoint(device, inputs, vectors);
  return storedError(request.output, request.batch, outputs, vectors);
}

}  // namespace cunfft
