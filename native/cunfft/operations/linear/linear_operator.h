#pragma once

#include "cunfft/plan/plan.h"

namespace cunfft {

/// Complex rows of one length, side by side in the device's memory.
struct Space {
  int64_t length;
  Precision precision;

  size_t bytes(int64_t rows) const { return rows * length * complexBytes(precision); }
};

/// AᴴWA on each row of a domain, for the life of one job. It is all that a least-squares solver needs of A.
/// Operators wrap one another: `SenseNormal` over a `Toeplitz` or over a `Transform` is again one.
class NormalOperator {
 public:
  NormalOperator(Context& context, Space domain) : context(context), domain(domain) {}
  virtual ~NormalOperator() = default;

  Context& context;
  const Space domain;

  /// result = AᴴWA x. It may be in place, unless the operator says otherwise.
  virtual void applyNormal(const void* x, void* result, int64_t rows) const = 0;
  /// The relative error that one rounding causes, where that is more than the domain's own.
  virtual double roundoff() const { return 0; }
};

/// A map A from each row of its domain to a row of its range. The range may have weights W.
class LinearOperator : public NormalOperator {
 public:
  LinearOperator(Context& context, Space domain, Space range) : NormalOperator(context, domain), range(range) {}

  const Space range;

  /// y = A x
  virtual void apply(const void* x, void* y, int64_t rows, Input input = Input::kept) const = 0;
  /// x = AᴴW y
  virtual void applyAdjoint(const void* y, void* x, int64_t rows, Input input = Input::kept) const = 0;

  void applyNormal(const void* x, void* result, int64_t rows) const override {
    const Buffer y = context.allocate(range.bytes(rows));
    apply(x, y.data(), rows);
    applyAdjoint(y.data(), result, rows);
  }
};

}  // namespace cunfft
