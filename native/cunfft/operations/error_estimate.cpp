#include "cunfft/operations/error_estimate.h"

#include <map>
#include <queue>

#include "cunfft/core/sampling.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

/// One in this many of the checked outputs is picked for its size.
constexpr int64_t probesPerLargest = 4;

long double squareOf(Value value) { return Complex<long double>{value.re, value.im}.squaredModulus(); }

}  // namespace

void Probes::add(Context& context, const std::function<void(void* output)>& sum, const std::vector<Value>& factors) {
  std::vector<Value> part(exact.size());
  const Buffer output = context.allocate(part.size() * sizeof(Value));
  sum(output.data());
  context.read(part.data(), output.data(), output.bytes());
  for (size_t index = 0; index < part.size(); ++index) {
    exact[index] += factors.empty() ? part[index] : part[index] * factors[index];
  }
}

template <class Visit>
void ErrorEstimate::forEachStored(const Visit& visit) const {
  std::vector<Value> chunk(std::min<int64_t>(stored_.size(), 1 << 16));
  for (int64_t first = 0; first < stored_.size(); first += std::ssize(chunk)) {
    context_.checkCanceled();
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

ErrorEstimate::ErrorEstimate(Context& context, const Output& output, int64_t batch, int64_t outputs, int64_t wanted)
    : context_(context),
      stored_(output.asSource(batch * outputs)),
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

}  // namespace cunfft
