// Baluev's estimate (MNRAS 385, 1279), as 1 − (1 − P)·exp(−τ). P is the chance that noise reaches the share p at one
// frequency, and τ is the expected number of times that it rises through p along the spectrum.
//
// Less its B means, the noise of N points is a random direction in n = N − B dimensions, of which H harmonics span 2H
// and leave m = n − 2H. So p has the distribution Beta(H, m/2), and Rice's formula gives, up to the frequency f,
//
//   τ = 2√π · σ · f · K · Γ(n/2) / (Γ(H) · Γ((m + 1)/2)) · p^(H − 1/2) · (1 − p)^((m − 1)/2).
//
// σ is the weighted deviation of the times, and K is the mean of √(Σ k²·sₖ) over all ways to share 1 among the
// harmonics k. As Baluev does, this takes the phases to be evenly spread. With H = B = 1 it is astropy's formula.

#include "cunfft/operations/periodogram/false_alarm.h"

namespace cunfft {
namespace {

/// `std::lgamma` writes to a global variable, which the other engines share.
double logGamma(double argument) {
  int sign = 0;
  return lgamma_r(argument, &sign);
}

/// By Hermite and Genocchi's formula, K is a divided difference at the k² of an (H − 1)-fold integral of the root.
double meanHarmonic(int harmonics) {
  double difference = 0;
  for (int harmonic = 1; harmonic <= harmonics; ++harmonic) {
    double term = std::pow(harmonic, 2 * harmonics - 1);
    for (int other = 1; other <= harmonics; ++other) {
      if (other != harmonic) term /= harmonic * harmonic - other * other;
    }
    difference += term;
  }
  for (int order = 1; order < harmonics; ++order) difference *= order / (order + 0.5);
  return difference;
}

}  // namespace

FalseAlarm::FalseAlarm(int harmonics) : harmonics_(harmonics), meanHarmonic_(meanHarmonic(harmonics)) {}

double FalseAlarm::probability(const Curve& curve, double explained) const {
  if (explained <= 0) return 1;
  const auto dimensions = static_cast<double>(curve.points.count - curve.bands.count);
  const double left = dimensions - 2 * harmonics_;
  const double logRest = std::log1p(-explained);

  double series = 0;
  double term = 1;
  for (int order = 1; order <= harmonics_; ++order) {
    series += term;
    term *= explained * (left / 2 + order - 1) / order;
  }
  const double atOneFrequency = std::min(1.0, std::exp(left / 2 * logRest + std::log(series)));

  const double width = 2 * std::sqrt(pi) * curve.timeDeviation * curve.frequencies.highest() * meanHarmonic_;
  const double rises =
      std::exp(std::log(width) + logGamma(dimensions / 2) - logGamma(harmonics_) - logGamma((left + 1) / 2) +
               (harmonics_ - 0.5) * std::log(explained) + (left - 1) / 2 * logRest);
  return -std::expm1(-rises) + atOneFrequency * std::exp(-rises);
}

}  // namespace cunfft
