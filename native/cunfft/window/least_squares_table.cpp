// A program that the build runs. It designs every least-squares window, and prints them as C++ initialisers.
//
// For a node at offset t, the taps C should satisfy  rollOff(ξ) · Σ C[i] exp(2πiξ·cell[i]) = exp(2πiξt)  over the band.
// Given the roll-off that is a linear fit, which splits into a cosine half (taps symmetric in i, even in t) and a sine
// half. Gauss–Newton steps then move the roll-off, from a Kaiser–Bessel start, to lower what the fit leaves.

#include <iostream>
#include <numbers>
#include <span>

#include "cunfft/window/column_fit.h"
#include "cunfft/window/quality.h"

namespace cunfft {
namespace {

using Wide = ColumnFit::Wide;
using Vector = ColumnFit::Vector;

constexpr Wide widePi = std::numbers::pi_v<Wide>;
constexpr int frequencyCount = 32;
enum Half { cosine, sine };

class BandFit {
 public:
  BandFit(int width, double oversampling) {
    // Chebyshev points crowd towards the band's edge, where the error grows fastest. With nearly equal weights on them,
    // the error ripples at one height across the band, and so its worst is close to the least possible.
    for (int point = 0; point < frequencyCount; ++point) {
      const Wide angle = widePi * (point + 0.5L) / (2 * frequencyCount);
      frequencies_.push_back(std::cos(angle) / (2 * oversampling));
      weights_.push_back(std::pow(std::sin(angle), -0.05L));
    }
    for (const Half half : {cosine, sine}) {
      const int pairs = half == cosine ? (width + 1) / 2 : width / 2;
      for (int pair = 0; pair < pairs; ++pair) cells_[half].push_back(wave(half, pair - (width - 1) / 2.0L));
      for (const Wide offset : {0.08L, 0.22L, 0.33L, 0.5L}) probes_[half].push_back(wave(half, offset));
    }
  }

  Vector wave(Half half, Wide position) const {
    Vector values(frequencyCount);
    for (int point = 0; point < frequencyCount; ++point) {
      const Wide angle = 2 * widePi * frequencies_[point] * position;
      values[point] = weights_[point] * (half == cosine ? std::cos(angle) : std::sin(angle));
    }
    return values;
  }

  std::array<ColumnFit, 2> fits(const RollOff& rollOff) const {
    Vector factors;
    for (const Wide frequency : frequencies_) factors.push_back(rollOff(frequency));
    std::array<ColumnFit, 2> fits;
    for (const Half half : {cosine, sine}) {
      for (Vector column : cells_[half]) {
        for (int point = 0; point < frequencyCount; ++point) column[point] *= factors[point];
        fits[half].addColumn(std::move(column));
      }
    }
    return fits;
  }

  Vector misfit(const RollOff& rollOff) const {
    const auto halves = fits(rollOff);
    Vector all;
    for (const Half half : {cosine, sine}) {
      for (Vector probe : probes_[half]) {
        halves[half].removeSpan(probe);
        all.insert(all.end(), probe.begin(), probe.end());
      }
    }
    return all;
  }

 private:
  Vector frequencies_;
  Vector weights_;
  std::array<std::vector<Vector>, 2> cells_;
  std::array<std::vector<Vector>, 2> probes_;
};

constexpr int parameterCount = RollOff::terms + 1;

double& parameter(RollOff& rollOff, int index) { return index == 0 ? rollOff.beta : rollOff.polynomial[index - 1]; }

/// The Gauss–Newton step for the first `count` parameters.
Vector descent(const BandFit& band, const RollOff& rollOff, const Vector& misfit, int count) {
  ColumnFit slopes;
  for (int index = 0; index < count; ++index) {
    const double nudge = std::ldexp(1, index == 0 ? -10 : 3 * index - 18);
    RollOff below = rollOff;
    RollOff above = rollOff;
    parameter(below, index) -= nudge;
    parameter(above, index) += nudge;
    Vector slope = band.misfit(below);
    const Vector other = band.misfit(above);
    for (size_t row = 0; row < slope.size(); ++row) slope[row] = (slope[row] - other[row]) / (2 * nudge);
    slopes.addColumn(std::move(slope));
  }
  return slopes.solve(misfit);
}

RollOff bestRollOff(const BandFit& band, int width, double oversampling) {
  RollOff rollOff{.beta = pi * width * (1 - 0.5 / oversampling) * (1 - 0.2 / width), .piWidth = pi * width};
  Vector misfit = band.misfit(rollOff);
  // Parameters join one by one: with all at once, the first steps leave the narrow valley that the optimum lies in.
  for (int iteration = 1; iteration <= parameterCount + 2; ++iteration) {
    const int count = std::min(iteration, parameterCount);
    const Vector step = descent(band, rollOff, misfit, count);
    for (double share = 1; share > 0.01; share /= 2) {
      RollOff moved = rollOff;
      for (int index = 0; index < count; ++index) parameter(moved, index) += share * static_cast<double>(step[index]);
      Vector trial = band.misfit(moved);
      if (!(ColumnFit::dot(trial, trial) < ColumnFit::dot(misfit, misfit))) continue;
      rollOff = moved;
      misfit = std::move(trial);
      break;
    }
  }
  return rollOff;
}

/// The best taps at Chebyshev offsets, for polynomials to be fitted to.
struct TapSamples {
  Vector offsets;
  /// By half, then pair, then offset.
  std::array<std::vector<Vector>, 2> values;
};

TapSamples sampleTaps(const BandFit& band, const RollOff& rollOff, int width) {
  constexpr int count = Taps<double>::maxTerms + 3;
  const auto fits = band.fits(rollOff);
  TapSamples samples;
  for (auto& half : samples.values) half.assign((width + 1) / 2, Vector(count));
  for (int point = 0; point < count; ++point) {
    const Wide offset = std::cos(widePi * (point + 0.5L) / (2 * count)) / 2;
    samples.offsets.push_back(offset);
    for (const Half half : {cosine, sine}) {
      const Vector weights = fits[half].solve(band.wave(half, offset));
      for (int pair = 0; pair < static_cast<int>(weights.size()); ++pair) {
        // A column stands for two taps, except the middle one of an odd width.
        samples.values[half][pair][point] = weights[pair] / (2 * pair + 1 == width ? 1 : 2);
      }
    }
  }
  return samples;
}

void fitPolynomials(const TapSamples& samples, int terms, Taps<double>& taps) {
  taps.terms = terms;
  for (const Half half : {cosine, sine}) {
    ColumnFit powers;
    Vector column = half == cosine ? Vector(samples.offsets.size(), 1) : samples.offsets;
    for (int term = 0; term < terms; ++term) {
      powers.addColumn(column);
      for (size_t row = 0; row < column.size(); ++row) column[row] *= samples.offsets[row] * samples.offsets[row];
    }
    for (size_t pair = 0; pair < samples.values[half].size(); ++pair) {
      const Vector coefficients = powers.solve(samples.values[half][pair]);
      for (int term = 0; term < terms; ++term) {
        auto& slot = taps.polynomials[pair][terms - 1 - term];
        (half == cosine ? slot.even : slot.odd) = static_cast<double>(coefficients[term]);
      }
    }
  }
}

Window design(int width, double oversampling) {
  const BandFit band(width, oversampling);
  Window window{.oversampling = oversampling, .taps = {.width = width}};
  window.rollOff = bestRollOff(band, width, oversampling);
  const TapSamples samples = sampleTaps(band, window.rollOff, width);
  const auto withTerms = [&](int terms) {
    fitPolynomials(samples, terms, window.taps);
    window.quality = measureQuality(window);
    return window.quality.peakError;
  };

  // The lowest degree that costs next to no accuracy.
  const double best = withTerms(Taps<double>::maxTerms);
  int terms = std::max(2, width / 3);
  while (withTerms(terms) > 1.1 * best) ++terms;
  return window;
}

void print(std::ostream& out, const Window& window) {
  const auto& [oversampling, taps, rollOff, quality] = window;
  out << "{.oversampling = " << oversampling << ",\n .taps = {.width = " << taps.width << ", .terms = " << taps.terms
      << ", .polynomials = {";
  for (int pair = 0; 2 * pair < taps.width; ++pair) {
    out << "\n  {";
    for (const auto& [even, odd] : std::span(taps.polynomials[pair], taps.terms))
      out << "{" << even << ", " << odd << "}, ";
    out << "},";
  }
  out << "}},\n .rollOff = {" << rollOff.beta << ", " << rollOff.piWidth << ", {";
  for (const double term : rollOff.polynomial) out << term << ", ";
  out << "}},\n .quality = {" << quality.error << ", " << quality.peakError << ", " << quality.noiseGain << ", "
      << quality.peakGain << "}},\n";
}

}  // namespace
}  // namespace cunfft

int main() {
  std::cout << std::hexfloat;
  for (const double oversampling : cunfft::windowOversamplings) {
    for (int width = 2; width <= cunfft::Taps<double>::maxPolynomialWidth; ++width) {
      cunfft::print(std::cout, cunfft::design(width, oversampling));
    }
  }
  return std::cout.flush() ? 0 : 1;
}
