#pragma once

#include "cunfft/plan/plan.h"

namespace cunfft {

/// AᴴWA by way of the nodes. Nobody else sees the samples in between, so where the gridder allows it they stay in
/// sorted order, in which they are written and read in runs.
class RoundTrip {
 public:
  /// `weights` is null or in the plan's arithmetic, and must outlive this. The convention is A's.
  RoundTrip(Device& device, const Plan& plan, int64_t nodes, const void* weights, Convention convention);

  /// In place, on complex rows of the plan's arithmetic.
  void apply(void* modes, int64_t vectors) const;

 private:
  Device& device_;
  Plan plan_;
  int64_t nodes_;
  const void* weights_;
  Convention convention_;
  Buffer sortedOrder_;
  Buffer sortedWeights_;
};

}  // namespace cunfft
