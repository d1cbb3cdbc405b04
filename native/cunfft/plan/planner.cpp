#include "cunfft/plan/planner.h"

#include <algorithm>
#include <queue>

#include "cunfft/core/error.h"
#include "cunfft/plan/error_model.h"

namespace cunfft {
namespace {

/// The bands that windows are designed for. A grid takes the highest that it reaches on every axis.
constexpr std::array oversamplings = {1.25,   1.28125, 1.3125, 1.375, 1.4375, 1.5, 1.5625, 1.625,
                                      1.6875, 1.75,    1.875,  2.0,   2.25,   2.5, 3.0};
constexpr int maxWidth = Taps<double>::maxPolynomialWidth;
/// CUNFFT's Gaussian window runs in double above this cut-off.
constexpr int maxSingleCutOff = 8;
/// Where no window can meet the tolerance, the exact sum does, if it takes no longer than this.
constexpr double fallbackSeconds = 30;

int64_t cellsFor(int64_t modes, double oversampling) {
  return static_cast<int64_t>(std::ceil(oversampling * static_cast<double>(modes)));
}

/// The grids of at least this oversampling that the device wants compared.
std::vector<Shape> gridsFor(const Device& device, const Problem& problem, double oversampling, int width) {
  std::array<std::vector<int64_t>, maxDims> sizes;
  size_t count = 0;
  for (int axis = 0; axis < problem.dims; ++axis) {
    sizes[axis] = device.gridSizes(std::max<int64_t>(cellsFor(problem.modes[axis], oversampling), width + 2));
    count = std::max(count, sizes[axis].size());
  }
  std::vector<Shape> grids(count, {1, 1, 1});
  for (size_t rank = 0; rank < count; ++rank) {
    for (int axis = 0; axis < problem.dims; ++axis) {
      grids[rank][axis] = sizes[axis][std::min(rank, sizes[axis].size() - 1)];
    }
  }
  return grids;
}

bool reaches(const Problem& problem, const Shape& grid, double oversampling) {
  for (int axis = 0; axis < problem.dims; ++axis) {
    if (grid[axis] < cellsFor(problem.modes[axis], oversampling)) return false;
  }
  return true;
}

Choice priced(const Device& device, const Problem& problem, Geometry geometry, double target) {
  geometry.realSamples = problem.realSamples && device.takesRealSamples(geometry);
  Choice choice{.geometry = geometry, .rounding = roundingBudget(geometry, target)};
  const double alike = problem.distinctNodes ? static_cast<double>(problem.nodes) / *problem.distinctNodes : 0;
  choice.workload = {problem.nodes, problem.batch, choice.rounding.safeAdditions(), problem.coverage,
                     static_cast<int64_t>(alike)};
  choice.cost = device.estimate(geometry, choice.workload);
  const auto roomFor = static_cast<int64_t>(device.budgetBytes() / 4 / choice.cost.vectorBytes);
  choice.cost.vectorsPerPass = static_cast<int>(std::clamp<int64_t>(roomFor, 1, choice.cost.vectorsPerPass));
  return choice;
}

/// Choices that fit in memory sort by time, and before the rest, which sort by size.
std::pair<size_t, double> rank(const Device& device, const Choice& choice) {
  const size_t bytes = choice.cost.vectorBytes + volume(choice.geometry->modes) * complexBytes(choice.arithmetic());
  return {bytes <= device.budgetBytes() / 10 * 8 ? 0 : bytes, choice.cost.seconds};
}

/// Designing a window takes milliseconds, so candidates are priced on a hopeful sketch of theirs, and only the cheapest
/// is designed. If it falls short, its wider siblings join the queue.
class Search {
 public:
  Search(const Device& device, const Problem& problem)
      : device_(device), problem_(problem), target_(errorTarget(problem)) {}

  std::optional<Choice> run() {
    for (size_t band = 0; band < oversamplings.size(); ++band) {
      int width = 2;
      while (width <= maxWidth && windowError(problem_, sketch(band, width).quality) > target_) ++width;
      offer(band, width, Precision::float64);
      if (problem_.arithmetic == Precision::float32) offer(band, width, Precision::float32);
    }
    while (!queue_.empty()) {
      const Candidate best = queue_.top();
      queue_.pop();
      Geometry geometry = best.geometry;
      const int width = geometry.width();
      geometry.window = leastSquaresWindow(width, oversamplings[best.band]);
      if (meetsTolerance(problem_, geometry)) return priced(device_, problem_, geometry, target_);
      // A wider window only rounds worse.
      const bool tooNarrow = roundingFits(problem_, geometry, roundingBudget(geometry, target_));
      if (tooNarrow && best.widens) offer(best.band, width + 1, geometry.arithmetic);
    }
    return std::nullopt;
  }

 private:
  struct Candidate {
    std::pair<size_t, double> rank;
    Geometry geometry;
    size_t band;
    /// Set on one of the candidates that share a window, so that its siblings join once.
    bool widens;

    bool operator<(const Candidate& other) const { return rank > other.rank; }
  };

  static Window sketch(size_t band, int width) {
    return {.oversampling = oversamplings[band],
            .taps = {.width = width, .terms = width / 3 + 2},
            .quality = {.error = leastSquaresErrorGuess(width, oversamplings[band])}};
  }

  void offer(size_t band, int width, Precision arithmetic) {
    if (width > maxWidth) return;
    const auto window = std::make_shared<const Window>(sketch(band, width));
    std::vector<Candidate> siblings;
    for (const Shape& grid : gridsFor(device_, problem_, oversamplings[band], width)) {
      if (band + 1 < oversamplings.size() && reaches(problem_, grid, oversamplings[band + 1])) continue;
      const Geometry geometry{problem_.dims, problem_.modes, grid, window, arithmetic};
      if (!roundingFits(problem_, geometry, roundingBudget(geometry, target_))) continue;
      siblings.push_back({rank(device_, priced(device_, problem_, geometry, target_)), geometry, band, false});
    }
    if (siblings.empty()) return;
    std::max_element(siblings.begin(), siblings.end())->widens = true;
    for (auto& sibling : siblings) queue_.push(std::move(sibling));
  }

  const Device& device_;
  const Problem& problem_;
  double target_;
  std::priority_queue<Candidate> queue_;
};

Choice chooseGaussian(const Device& device, const Problem& problem) {
  const GaussianChoice& gaussian = *problem.gaussian;
  const auto window = gaussianWindow(gaussian);
  const Shape grid = gridsFor(device, problem, gaussian.oversampling, window->taps.width).front();
  // There is no tolerance to meet, but rounding must not drown the window's own accuracy.
  const double target = 3 * std::max(windowError(problem, window->quality), 1e-6);
  for (const Precision arithmetic : {problem.arithmetic, Precision::float64}) {
    if (arithmetic == Precision::float32 && gaussian.cutOff > maxSingleCutOff) continue;
    const Geometry geometry{problem.dims, problem.modes, grid, window, arithmetic};
    if (roundingFits(problem, geometry, roundingBudget(geometry, target))) {
      return priced(device, problem, geometry, target);
    }
  }
  throw Error(code::toleranceUnreachable,
              text("window: a cutOff of ", gaussian.cutOff, " with an oversampling of ", gaussian.oversampling, " in ",
                   problem.dims, " dimensions magnifies rounding errors past the window's own accuracy; ",
                   "raise oversampling or lower cutOff"),
              "window");
}

double toleranceFloor(const Problem& problem) { return problem.output == Precision::float32 ? 1e-7 : 1e-13; }

[[noreturn]] void refuseTolerance(const Problem& problem) {
  throw Error(code::toleranceUnreachable,
              text("tolerance: expected at least ", toleranceFloor(problem), ", the floor of this precision; got ",
                   problem.tolerance),
              "tolerance");
}

}  // namespace

void checkToleranceFloor(const Problem& problem) {
  if (!problem.direct && !problem.gaussian && problem.tolerance < toleranceFloor(problem)) refuseTolerance(problem);
}

Choice choose(const Device& device, const Problem& problem) {
  const double terms = static_cast<double>(problem.nodes) * static_cast<double>(volume(problem.modes));
  const Choice direct{.cost = {.seconds = terms * static_cast<double>(problem.batch) * device.secondsPerTerm()}};
  if (problem.direct || problem.dims == 0 || problem.nodes == 0) return direct;
  if (problem.gaussian) return chooseGaussian(device, problem);

  std::optional<Choice> fast = Search(device, problem).run();
  if (direct.cost.seconds <= (fast ? fast->cost.seconds : fallbackSeconds)) return direct;
  // Near the floor no window has the margin that few distinct nodes call for, so they get the widest there is.
  for (Problem eased = problem;
       !fast && eased.distinctNodes && *eased.distinctNodes < static_cast<double>(problem.nodes);) {
    *eased.distinctNodes *= 2;
    fast = Search(device, eased).run();
  }
  if (fast) return *fast;
  refuseTolerance(problem);
}

}  // namespace cunfft
