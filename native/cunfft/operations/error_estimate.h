#pragma once

#include "cunfft/arrays/store.h"

namespace cunfft {

/// The outputs of one vector that are checked.
struct Probes {
  std::vector<int64_t> outputs;
  std::vector<Complex<double>> exact;

  /// Adds to `exact` what `sum` writes to the device's memory, times the factors if there are any.
  void add(Context& context, const std::function<void(void* output)>& sum,
           const std::vector<Complex<double>>& factors = {});
};

/// Estimates ‖result − exact‖₂ / ‖exact‖₂ of a stored result from the exact sums of some of its outputs.
///
/// A few outputs may hold most of the result and of its error, and an even sample would miss them. So the largest
/// outputs are all checked and stand for themselves, and an even sample stands for the rest. The result's own norm
/// needs no estimate.
class ErrorEstimate {
 public:
  /// Reads the whole result, and picks up to `wanted` of its outputs.
  ErrorEstimate(Context& context, const Output& output, int64_t batch, int64_t outputs, int64_t wanted);

  /// By vector. The caller fills in their exact sums.
  std::map<int64_t, Probes> probes;

  double relativeError() const;

 private:
  /// Its range holds the square of any double.
  using Wide = long double;

  template <class Visit>
  void forEachStored(const Visit& visit) const;
  std::vector<int64_t> findLargest(int64_t count) const;

  Context& context_;
  ArrayReader stored_;
  int64_t outputs_;
  /// Flat indices, ascending.
  std::vector<int64_t> largest_;
  /// How many outputs each of the even sample stands for.
  Wide sampleWeight_ = 1;
};

}  // namespace cunfft
