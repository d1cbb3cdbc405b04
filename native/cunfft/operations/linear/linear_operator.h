#pragma once

#include "cunfft/plan/plan.h"

namespace cunfft {

/// Complex rows of one length, side by side in the device's memory.
struct Space {
  int64_t length;
  Precision precision;

  size_t bytes(int64_t rows) const { return rows * length * complexBytes(precision); }
  void* row(void* rows, int64_t index) const { return static_cast<std::byte*>(rows) + bytes(index); }
  const void* row(const void* rows, int64_t index) const { return row(const_cast<void*>(rows), index); }
};

/// It spares the division where all rows have one item.
CUNFFT_PORTABLE inline int64_t itemOfRow(int64_t row, int64_t rowsPerItem) {
  return row < rowsPerItem ? 0 : row / rowsPerItem;
}

/// AᴴWA on each row of a domain, for the life of one job. It is all that a least-squares solver needs of A.
/// Operators wrap one another: `SenseNormal` over a `Toeplitz` or over a `Transform` is again one.
///
/// Where each item has its own nodes, rows differ in their operator. So a call says which rows it brings, and its
/// pointers are to the first of those.
class NormalOperator {
 public:
  NormalOperator(Context& context, Space domain) : context(context), domain(domain) {}
  virtual ~NormalOperator() = default;

  Context& context;
  const Space domain;

  /// result = AᴴWA x. It may be in place, unless the operator says otherwise.
  virtual void applyNormal(const void* x, void* result, Range rows) const = 0;
  /// The relative error that one rounding causes, where that is more than the domain's own.
  virtual double roundoff() const { return 0; }
};

/// A map A from each row of its domain to a row of its range. The range may have weights W.
class LinearOperator : public NormalOperator {
 public:
  LinearOperator(Context& context, Space domain, Space range) : NormalOperator(context, domain), range(range) {}

  const Space range;

  /// y = A x
  virtual void apply(const void* x, void* y, Range rows, Input input = Input::kept) const = 0;
  /// x = AᴴW y
  virtual void applyAdjoint(const void* y, void* x, Range rows, Input input = Input::kept) const = 0;

  void applyNormal(const void* x, void* result, Range rows) const override {
    const Buffer y = context.allocate(range.bytes(rows.count));
    apply(x, y.data(), rows);
    applyAdjoint(y.data(), result, rows);
  }
};

}  // namespace cunfft
