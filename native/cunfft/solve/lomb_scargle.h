#pragma once

#include "cunfft/plan/plan.h"
#include "cunfft/solve/curves.h"

namespace cunfft {

/// Powers from three sums at each frequency: of the weighted values, of the weights, and of the weights at twice the
/// frequency. Each is an adjoint transform on a grid of its own, and many curves' grids share an FFT.
class FastPowers {
 public:
  /// `tolerance` bounds a standard power's absolute error. No curve has more than `longest` points.
  FastPowers(Device& device, Cache& cache, int64_t frequencies, int64_t curves, int64_t longest, double tolerance,
             double roomBytes);

  const Geometry& geometry() const { return geometry_; }
  int64_t curvesPerPass() const { return curvesPerPass_; }

  /// Sets each power, or lists it as pending if its fit would magnify the sums' errors past the tolerance.
  void estimate(const CurveBatch& batch, const Spectra& spectra) const;

 private:
  Device& device_;
  /// Its modes are one band of the frequencies.
  Geometry geometry_;
  std::shared_ptr<Fourier> fourier_;
  int64_t curvesPerPass_;
  double tolerance_;
};

/// Lists every power as pending.
void deferAll(Device& device, const CurveBatch& batch, const Spectra& spectra);

/// Fits the pending powers point by point. A fit to fewer than three distinct phases is singular, and gets 0.
/// It waits for the device, and calls `alive` now and then.
void fitPending(Device& device, const CurveBatch& batch, const Spectra& spectra, const Device::Work& alive);

/// Each curve's `wanted` highest local maxima as doubles (frequency, power), highest first and padded with NaN.
/// The first and last frequencies have only one neighbour, and are no maxima.
Buffer pickPeaks(Device& device, const Spectra& spectra, int64_t curves, int64_t wanted);

}  // namespace cunfft
