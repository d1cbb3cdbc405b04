#include "cunfft/job/verify.h"

#include <map>
#include <queue>

#include "cunfft/core/sampling.h"
#include "cunfft/direct/direct.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

const Choice exactSum;
/// One in this many of the checked outputs is picked for its size.
constexpr int64_t probesPerLargest = 4;

long double squareOf(Value value) { return Complex<long double>{value.re, value.im}.squaredModulus(); }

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

template <class Visit>
void ErrorEstimate::forEachStored(const Visit& visit) const {
  std::vector<Value> chunk(std::min<int64_t>(stored_.size(), 1 << 16));
  for (int64_t first = 0; first < stored_.size(); first += std::ssize(chunk)) {
    device_.checkCanceled();
    const int64_t count = std::min(std::ssize(chunk), stored_.size() - first);
    stored_.read({first, count}, Values::complex, &chunk[0].re);
    for (int64_t index = 0; index < count; ++index) visit(first + index, chunk[index]);
  }
}

std::vector<int64_t> ErrorEstimate::findLargest(int64_t count) const {
  if (count == 0) return {};
  using Entry = std::pair<double, int64_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> kept;
  forEachStored([&](int64_t flat, Value value) {
    const double size = std::max(std::fabs(value.re), std::fabs(value.im));
    if (std::ssize(kept) == count && size <= kept.top().first) return;
    kept.emplace(size, flat);
    if (std::ssize(kept) > count) kept.pop();
  });
  std::vector<int64_t> largest;
  for (; !kept.empty(); kept.pop()) largest.push_back(kept.top().second);
  std::ranges::sort(largest);
  return largest;
}

ErrorEstimate::ErrorEstimate(Device& device, const OutputFile& output, int64_t batch, int64_t outputs, int64_t wanted)
    : device_(device),
      stored_({.path = output.path,
               .offset = output.offset,
               .descr = output.precision == Precision::float32 ? "<c8" : "<c16",
               .shape = {batch * outputs},
               .field = output.field}),
      outputs_(outputs),
      largest_(findLargest(wanted < stored_.size() ? wanted / probesPerLargest : 0)) {
  const int64_t others = stored_.size() - std::ssize(largest_);
  std::vector<int64_t> picks = spreadSample(others, wanted - std::ssize(largest_));
  if (!picks.empty()) sampleWeight_ = static_cast<Wide>(others) / static_cast<Wide>(picks.size());
  // From places among the others to places among all.
  int64_t skipped = 0;
  for (int64_t& pick : picks) {
    while (skipped < std::ssize(largest_) && largest_[skipped] <= pick + skipped) ++skipped;
    pick += skipped;
  }
  picks.insert(picks.end(), largest_.begin(), largest_.end());
  for (const int64_t flat : picks) {
    probes[flat / outputs].outputs.push_back(flat % outputs);
    probes[flat / outputs].exact.push_back({0, 0});
  }
}

double ErrorEstimate::relativeError() const {
  std::map<int64_t, Value> exact;
  for (const auto& [vector, checked] : probes) {
    for (size_t index = 0; index < checked.outputs.size(); ++index) {
      exact[vector * outputs_ + checked.outputs[index]] = checked.exact[index];
    }
  }
  Wide error = 0;
  Wide norm = 0;
  auto next = exact.begin();
  forEachStored([&](int64_t flat, Value value) {
    if (next != exact.end() && next->first == flat) {
      error += (std::ranges::binary_search(largest_, flat) ? 1 : sampleWeight_) * squareOf(value - next->second);
      value = (next++)->second;
    }
    norm += squareOf(value);
  });
  return error == 0 ? 0 : static_cast<double>(std::sqrt(error / std::max(norm, error * 1e-32L)));
}

double measureError(Device& device, const TransformInputs& inputs) {
  const TransformRequest& request = inputs.request;
  const int64_t outputs = inputs.forward() ? inputs.nodes.count() : inputs.modeCount();
  ErrorEstimate estimate(device, request.output, request.batch, outputs, request.verify);
  inputs.forward() ? sumForward(device, inputs, estimate.probes) : sumAdjoint(device, inputs, estimate.probes);
  return estimate.relativeError();
}

}  // namespace cunfft
