#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// A plan's forward transform, from modes to samples, with weights on the samples. They are applied as the samples are
/// spread, which saves a pass over them.
class Transform final : public LinearOperator {
 public:
  /// `weights` is null, or a real row for each item in the plan's arithmetic, and outlives this. The convention is A's.
  Transform(Context& context, const Plan& plan, Convention convention, const void* weights = nullptr);

  void apply(const void* modes, void* samples, Range rows, Input input = Input::kept) const override;
  void applyAdjoint(const void* samples, void* modes, Range rows, Input input = Input::kept) const override;
  /// Nobody else sees the samples in between, so where the gridder allows it they stay in sorted order, in which they
  /// are written and read in runs.
  void applyNormal(const void* modes, void* result, Range rows) const override;
  double roundoff() const override { return plan_.choice().rounding.unit; }
  /// yᴴWy, summed over rows of samples. It waits for the device.
  double squaredNorm(const void* samples, Range rows) const;

 private:
  /// The same transform with its nodes renumbered in sorted order.
  struct Renumbered {
    Plan plan;
    Buffer order;
    Buffer weights;
  };

  const Renumbered& renumbered() const;

  Plan plan_;
  Convention convention_;
  const void* weights_;
  mutable std::optional<Renumbered> renumbered_;
};

}  // namespace cunfft
