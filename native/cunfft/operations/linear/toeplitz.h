#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// A transform's AᴴWA as a convolution. Its entries depend only on the difference of two modes, so on a grid of twice
/// the modes it is an FFT, a product with a real spectrum and an FFT back, and the nodes are no longer needed.
class Toeplitz final : public NormalOperator {
 public:
  /// All that it keeps of the nodes and weights. Jobs may share one.
  struct Kernel {
    Geometry geometry;
    /// For each item, a real for each place in a grid.
    Buffer spectra;
    /// An upper bound on the operator's norm.
    double norm = 0;
  };

  /// The plain, zero-padded FFT that it runs on.
  static Geometry geometryFor(const Problem& problem, Precision arithmetic);
  /// The adjoint that gives its entries: that of the weights, on every difference of two modes.
  static Problem entriesProblem(Problem problem);

  /// `entries` is a plan of that problem, and `weights` is null or in its arithmetic. The sign is A's.
  static Kernel makeKernel(Context& context, Cache& cache, const Geometry& geometry, const Plan& entries,
                           const void* weights, int sign);

  /// The convention is A's.
  Toeplitz(Context& context, Cache& cache, std::shared_ptr<const Kernel> kernel, int64_t rowsPerItem,
           Convention convention);

  void applyNormal(const void* modes, void* result, Range rows) const override;

 private:
  std::shared_ptr<const Kernel> kernel_;
  int64_t rowsPerItem_;
  Convention convention_;
  std::shared_ptr<Fourier> fourier_;
};

}  // namespace cunfft
