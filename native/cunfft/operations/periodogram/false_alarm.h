#pragma once

#include "cunfft/operations/periodogram/curves.h"

namespace cunfft {

/// The chance that Gaussian noise at a curve's times gives a peak that explains this share of the variance, at some
/// frequency up to its grid's highest.
class FalseAlarm {
 public:
  explicit FalseAlarm(int harmonics);

  double probability(const Curve& curve, double explained) const;

 private:
  int harmonics_;
  /// How many times faster than one sinusoid the fitted waves turn with the frequency, on average.
  double meanHarmonic_;
};

}  // namespace cunfft
