#pragma once

#include "cunfft/plan/plan.h"

namespace cunfft {

/// AᴴWA as a convolution. Its entries depend only on the difference of two modes, so on a grid of twice the modes it is
/// an FFT, a product with a real spectrum and an FFT back, and the nodes are no longer needed.
class Toeplitz {
 public:
  /// The plain, zero-padded FFT that it runs on.
  static Geometry geometryFor(const Device& device, const Problem& problem, Precision arithmetic);
  /// The adjoint that gives its entries: that of the weights, on every difference of two modes.
  static Problem entriesProblem(Problem problem);

  /// `entries` is a plan of that problem, and `weights` is null or in its arithmetic. The convention is A's.
  Toeplitz(Device& device, Cache& cache, const Geometry& geometry, const Plan& entries, int64_t nodes,
           const void* weights, Convention convention);

  /// An upper bound on the operator's norm.
  double norm() const { return norm_; }
  /// In place, on complex rows of the geometry's arithmetic.
  void apply(void* modes, int vectors) const;

 private:
  Device& device_;
  Precision arithmetic_;
  Convention convention_;
  std::shared_ptr<Fourier> fourier_;
  GridStrides strides_;
  /// A real for each place in a grid.
  Buffer spectrum_;
  double norm_ = 0;
};

}  // namespace cunfft
