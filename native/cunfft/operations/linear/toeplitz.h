#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// A transform's AᴴWA as a convolution. Its entries depend only on the difference of two modes, so on a grid of twice
/// the modes it is an FFT, a product with a real spectrum and an FFT back, and the nodes are no longer needed.
class Toeplitz final : public NormalOperator {
 public:
  /// The plain, zero-padded FFT that it runs on.
  static Geometry geometryFor(const Problem& problem, Precision arithmetic);
  /// The adjoint that gives its entries: that of the weights, on every difference of two modes.
  static Problem entriesProblem(Problem problem);

  /// `entries` is a plan of that problem, and `weights` is null or in its arithmetic. The convention is A's.
  Toeplitz(Context& context, Cache& cache, const Geometry& geometry, const Plan& entries, const void* weights,
           Convention convention);

  /// An upper bound on the operator's norm.
  double norm() const { return norm_; }
  void applyNormal(const void* modes, void* result, int64_t rows) const override;

 private:
  Convention convention_;
  std::shared_ptr<Fourier> fourier_;
  GridStrides strides_;
  /// A real for each place in a grid.
  Buffer spectrum_;
  double norm_ = 0;
};

}  // namespace cunfft
