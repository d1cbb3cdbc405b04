#include "cunfft/plan/error_model.h"

#include <algorithm>

namespace cunfft {
namespace {

/// The FFT, the taps and the conversions together, in roundings.
constexpr double fixedRoundings = 4;
/// The same for the unluckiest of many outputs, when one mode fills the whole grid.
constexpr double peakRoundings = 8;
/// The share of the target that each of those, and the sums in the grid, may take.
constexpr double roundingShare = 0.3;
/// n additions of noise cost about this many roundings times √n; of equal terms, whose errors agree, times n.
constexpr double additionRoundings = 0.3;

Crowding expectedCrowding(const Problem& problem, const Geometry& geometry) {
  const double reach = std::pow(geometry.width(), geometry.dims) / static_cast<double>(volume(geometry.grid));
  const auto nodes = static_cast<int64_t>(reach * static_cast<double>(problem.nodes));
  // Back ends sum long runs in pieces.
  return {std::max(nodes, problem.crowding.nodes), std::max(std::min<int64_t>(nodes, 256), problem.crowding.additions)};
}

}  // namespace

bool RoundingBudget::bears(const Crowding& crowding, int64_t nodes) const {
  const auto additions = static_cast<double>(crowding.additions);
  const double share = std::min(1.0, static_cast<double>(crowding.nodes) / static_cast<double>(nodes));
  const double perAddition = additionRoundings * unit;
  // The errors of equal terms agree, so their sum drifts, in proportion to the crowd's share of the input.
  const double drift = perAddition * additions * share;
  return perAddition * std::sqrt(additions) <= roundingShare * target && drift <= target;
}

int64_t RoundingBudget::safeAdditions() const {
  const double ratio = target / (additionRoundings * unit);
  return static_cast<int64_t>(std::min({ratio, std::pow(roundingShare * ratio, 2), 1e18}));
}

double errorTarget(const Problem& problem) {
  // A relative error is a ratio of two random norms, which strays far when there are few independent outputs.
  const double nodes = problem.distinctNodes.value_or(static_cast<double>(problem.nodes));
  const double outputs = std::max(1.0, std::min(nodes, static_cast<double>(volume(problem.modes))));
  const double safety = 1.1 + 4 / std::sqrt(outputs) + 100 / (outputs * outputs);
  const double outputRounding = 0.6 * unitRoundoff(problem.output);
  return std::sqrt(std::max(0.0, problem.tolerance * problem.tolerance - outputRounding * outputRounding)) / safety;
}

double windowError(const Problem& problem, const WindowQuality& quality) {
  double square = 0;
  for (int axis = 0; axis < problem.dims; ++axis) {
    // The error peaks at the band's edge, where one of a short axis's few modes lies.
    square += quality.error * quality.error +
              quality.peakError * quality.peakError / static_cast<double>(problem.modes[axis]);
  }
  return std::sqrt(square);
}

double worstWindowError(int dims, const WindowQuality& quality) {
  // On a lattice every axis can be at its worst offset at once, so their errors add up in full.
  return std::expm1(dims * std::log1p((1 + WindowQuality::placementShare) * quality.peakError));
}

double worstRoundingError(const Geometry& geometry) {
  return peakRoundings * unitRoundoff(geometry.arithmetic) * std::pow(geometry.window->quality.peakGain, geometry.dims);
}

RoundingBudget roundingBudget(const Geometry& geometry, double target) {
  return {unitRoundoff(geometry.arithmetic) * std::pow(geometry.window->quality.noiseGain, geometry.dims), target};
}

bool roundingFits(const Problem& problem, const Geometry& geometry, const RoundingBudget& budget) {
  if (fixedRoundings * budget.unit > roundingShare * budget.target) return false;
  return geometry.arithmetic == Precision::float64 || budget.bears(expectedCrowding(problem, geometry), problem.nodes);
}

bool meetsTolerance(const Problem& problem, const Geometry& geometry) {
  const WindowQuality& quality = geometry.window->quality;
  const RoundingBudget budget = roundingBudget(geometry, errorTarget(problem));
  // Unmagnified, a double's rounding may take any share, since the exact sum rounds no less.
  const bool finest = geometry.arithmetic == Precision::float64 && quality.noiseGain < 1.01;
  const double worst =
      worstWindowError(problem.dims, quality) + worstRoundingError(geometry) + unitRoundoff(problem.output);
  return budget.unit <= problem.largestRoundoff && (finest || roundingFits(problem, geometry, budget)) &&
         std::hypot(windowError(problem, quality), fixedRoundings * budget.unit) <= budget.target &&
         worst <= problem.tolerance;
}

}  // namespace cunfft
