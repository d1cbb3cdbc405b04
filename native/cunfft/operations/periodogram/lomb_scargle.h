#pragma once

#include "cunfft/operations/memory_budget.h"
#include "cunfft/operations/periodogram/curves.h"
#include "cunfft/plan/plan.h"

namespace cunfft {

/// The most points of a long curve that a stage takes between two signs of life.
inline constexpr int64_t pointsPerStretch = 1 << 21;

/// Powers from three sums at each frequency: of the weighted values, of the weights, and of the weights at twice the
/// frequency. Each is an adjoint transform on a grid of its own, and many curves' grids share an FFT.
class FastPowers {
 public:
  /// `tolerance` bounds a standard power's absolute error. No curve has more than `longest` points.
  FastPowers(Context& context, Cache& cache, int64_t frequencies, int64_t curves, int64_t longest, double tolerance,
             MemoryBudget budget);

  const Geometry& geometry() const { return geometry_; }
  int64_t curvesPerPass() const { return curvesPerPass_; }

  /// Sets each power, or lists it as pending if its fit would magnify the sums' errors past the tolerance.
  void estimate(const CurveBatch& batch, const Spectra& spectra) const;

 private:
  Context& context_;
  /// Its modes are one band of the frequencies.
  Geometry geometry_;
  std::shared_ptr<Fourier> fourier_;
  int64_t curvesPerPass_;
  double tolerance_;
};

/// Lists every power as pending.
void deferAll(Context& context, const CurveBatch& batch, const Spectra& spectra);

/// Fits the pending powers point by point. Two distinct phases leave one wave to fit, and a single phase gives 0.
/// It waits for the device, and now and then tells `progress` the share of the fits that is done.
void fitPending(Context& context, const CurveBatch& batch, const Spectra& spectra,
                const std::function<void(double share)>& progress);

/// The places among a curve's peaks of the grid's first and last frequencies, or -1.
struct EdgeRanks {
  int32_t first = -1;
  int32_t last = -1;
};

struct Peaks {
  /// Doubles (frequency, power).
  Buffer rows;
  /// `EdgeRanks` for each curve.
  Buffer edges;
};

/// Each curve's `wanted` highest local maxima, the grid's ends included, highest first and padded with NaN. Of equal
/// powers the lowest frequency comes first, and a maximum that ties with a lower alias is left out. `wanted` is above
/// 0, and `tolerance` bounds a standard power's error.
Peaks pickPeaks(Context& context, const Spectra& spectra, int64_t curves, int64_t wanted, double tolerance);

}  // namespace cunfft
