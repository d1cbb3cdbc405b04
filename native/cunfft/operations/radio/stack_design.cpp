#include "cunfft/operations/radio/stack_design.h"

#include <bit>

#include "cunfft/operations/radio/screens.h"
#include "cunfft/plan/error_model.h"

namespace cunfft {
namespace {

/// The exact sum stands in for planes that cannot be had if it takes no longer than this.
constexpr double fallbackSeconds = 30;
/// The exact sum still passes the visibilities that are not in use, each at this share of the cost.
constexpr double skippedTermCost = 0.05;
/// Each bin has counters, whether or not it has visibilities.
constexpr double mostBins = 1 << 22;
/// Finer grids take much memory, and save little.
constexpr double mostGridOversampling = 2;
/// A plane is also cleared, and multiplied by its screen.
constexpr double planeSurcharge = 1.5;
/// About what share of the grid the visibilities of one bin cover.
constexpr double binCoverage = 0.25;

/// For a plane and what goes with it. The rest is for the visibilities.
MemoryBudget planeBudget(const Device& device) { return MemoryBudget(device, 0.75); }

/// What one axis adds to the error.
struct AxisError {
  /// In any one term.
  double worst = 0;
  /// In the norm, on noise.
  double typical = 0;
  double noiseGain = 1;
  double peakGain = 1;
};

AxisError errorOf(const Window& window) {
  const WindowQuality& quality = window.quality;
  return {worstWindowError(1, quality), quality.error, quality.noiseGain, quality.peakGain};
}

struct WChoice {
  WAxis axis;
  std::shared_ptr<const Window> window;
  AxisError error;
};

/// A plane's grid with its costs, which do not depend on the w axis.
struct PlaneChoice {
  Geometry geometry;
  double bytes;
  double seconds;
};

class Designer {
 public:
  Designer(const Device& device, const StackProblem& problem, double target)
      : device_(device), problem_(problem), used_(static_cast<double>(problem.survey.used)), target_(target) {}

  std::optional<StackDesign> cheapest() {
    listWChoices();
    for (const Precision arithmetic : {Precision::float32, Precision::float64}) {
      // Double arithmetic takes twice the memory, so it is for when single will not do.
      if (best_ || (arithmetic == Precision::float32 && problem_.arithmetic != arithmetic)) continue;
      for (const double oversampling : windowOversamplings) {
        if (oversampling <= mostGridOversampling || (!best_ && arithmetic == Precision::float64))
          offerBand(oversampling, arithmetic);
      }
    }
    return best_;
  }

  /// Of the smallest plane that was too large; infinite if there was none.
  double leastBytes = INFINITY;
  /// With the coarsest spacing.
  double leastBins = INFINITY;

 private:
  /// The two narrowest windows of a band whose error on `axes` axes is within the tolerance. Any wider one would leave
  /// the other axes hardly more of it.
  std::vector<std::shared_ptr<const Window>> windowsOf(double oversampling, int axes) const {
    std::vector<std::shared_ptr<const Window>> windows;
    for (int width = 2; width <= Taps<double>::maxPolynomialWidth && windows.size() < 2; ++width) {
      auto window = leastSquaresWindow(width, oversampling);
      if (worstWindowError(axes, window->quality) < problem_.tolerance && window->quality.error * axes < target_)
        windows.push_back(std::move(window));
    }
    return windows;
  }

  void listWChoices() {
    const double least = problem_.survey.leastW;
    const double range = problem_.survey.mostW - least;
    const double radius = (problem_.extent.highest - problem_.extent.lowest) / 2;
    const double middle = problem_.extent.lowest + radius;
    const double flatError = pi * range * radius;
    if (flatError < problem_.tolerance) {
      // One bin about the middle of the range, however short that is.
      const double spacing = std::max(range, 1e-100);
      wChoices_.push_back({{least, spacing, 1, 1, middle}, nullptr, {flatError, flatError}});
    }
    if (flatError < 1e-3 * target_) return;
    for (const double oversampling : windowOversamplings) {
      const double spacing = 0.5 / oversampling / radius;
      const double bins = std::floor(range / spacing) + 1;
      leastBins = std::min(leastBins, bins);
      if (bins > mostBins) continue;
      for (const auto& window : windowsOf(oversampling, 1)) {
        wChoices_.push_back(
            {{least, spacing, static_cast<int64_t>(bins), window->taps.width, middle}, window, errorOf(*window)});
      }
    }
  }

  void offerBand(double oversampling, Precision arithmetic) {
    for (const auto& window : windowsOf(oversampling, 2)) {
      Geometry geometry{2, {problem_.sky.pixels[0], problem_.sky.pixels[1], 1}, {1, 1, 1}, window, arithmetic};
      std::vector<int64_t> sizes[2];
      for (int axis = 0; axis < 2; ++axis) {
        const auto cells = static_cast<int64_t>(std::ceil(oversampling * static_cast<double>(geometry.modes[axis])));
        sizes[axis] = gridSizes(std::max<int64_t>(cells, geometry.width() + 2));
      }
      for (size_t rank = 0; rank < std::min(sizes[0].size(), sizes[1].size()); ++rank) {
        geometry.grid = {sizes[0][rank], sizes[1][rank], 1};
        const Cost cost = estimateCost(device_, geometry, {.nodes = 1, .safeAdditions = 1});
        const auto bytes = static_cast<double>(cost.vectorBytes + problem_.sky.count() * complexBytes(arithmetic));
        const double imageBytes = 2 * static_cast<double>(problem_.sky.count() * realBytes(arithmetic));
        const double needed = bytes + Screens::bytesFor(problem_.sky, arithmetic) + imageBytes;
        if (!planeBudget(device_).holds(needed)) {
          leastBytes = std::min(leastBytes, needed);
          continue;
        }
        for (const WChoice& w : wChoices_) offer({geometry, bytes, cost.seconds}, w);
      }
    }
  }

  /// As `meetsTolerance`, with a third axis of another window.
  bool isFineEnough(const Geometry& geometry, const WChoice& w, const RoundingBudget& rounding, double planes) const {
    const WindowQuality& quality = geometry.window->quality;
    const double worst = worstWindowError(2, quality) + w.error.worst +
                         worstRoundingError(geometry) * w.error.peakGain + unitRoundoff(problem_.output);
    const double typical = std::hypot(windowError({.dims = 2, .modes = geometry.modes}, quality), w.error.typical);
    // A pixel's sum over the planes is a chain of additions too.
    const Crowding crowding{problem_.crowding.nodes, problem_.crowding.additions + static_cast<int64_t>(planes)};
    return worst <= problem_.tolerance && typical <= target_ &&
           roundingFits({.nodes = problem_.survey.used, .crowding = crowding}, geometry, rounding);
  }

  void offer(const PlaneChoice& plane, const WChoice& w) {
    const double bins = std::min(static_cast<double>(w.axis.bins), used_);
    const double planes = std::min(static_cast<double>(w.axis.bins + w.axis.width - 1), used_ * w.axis.width);
    StackDesign design{plane.geometry, w.axis, w.window, roundingBudget(plane.geometry, target_), plane.bytes};
    design.rounding.unit *= w.error.noiseGain;
    design.seconds = planes * planeSurcharge * plane.seconds;
    if ((best_ && design.seconds >= best_->seconds) || !isFineEnough(plane.geometry, w, design.rounding, planes))
      return;

    const double nodes = std::min(used_ / bins, static_cast<double>(maxPlanNodes));
    const Cost cost = estimateCost(device_, plane.geometry, design.workloadOf(static_cast<int64_t>(nodes)));
    design.seconds += used_ / nodes * w.axis.width * std::max(0.0, cost.seconds - plane.seconds);
    if (!best_ || design.seconds < best_->seconds) best_ = design;
  }

  const Device& device_;
  const StackProblem& problem_;
  double used_;
  double target_;
  std::vector<WChoice> wChoices_;
  std::optional<StackDesign> best_;
};

/// A phase is a product of doubles, whose rounding no window can mend.
void checkPhaseRounding(const StackProblem& problem) {
  const Sky& sky = problem.sky;
  const auto farthest = [&](int axis) {
    return std::max(std::fabs(sky.cosine(axis, 0)), std::fabs(sky.cosine(axis, sky.pixels[axis] - 1)));
  };
  const Uvw longest{problem.survey.longestU, problem.survey.longestV, problem.survey.mostW};
  const double cycles = longest.cyclesAt(farthest(0), farthest(1), problem.extent.lowest);
  const double floor = 2 * pi * cycles * unitRoundoff(Precision::float64);
  if (problem.tolerance >= floor) return;
  throw Error(code::toleranceUnreachable,
              text("tolerance: expected at least ", std::setprecision(2), 1.1 * floor, ", since phases reach ", cycles,
                   " cycles in this image, and a double holds them no better; got ", problem.tolerance),
              "tolerance");
}

/// About how many of the visibilities the image can tell apart: short baselines see all of it alike.
double distinctVisibilities(const StackProblem& problem) {
  const auto beamsAlong = [&](int axis, double longest) {
    return std::max(1.0, longest * problem.sky.pixelSize[axis] * static_cast<double>(problem.sky.pixels[axis]));
  };
  const Survey& survey = problem.survey;
  return std::min(static_cast<double>(survey.used), beamsAlong(0, survey.longestU) * beamsAlong(1, survey.longestV));
}

std::optional<StackDesign> design(const Device& device, const StackProblem& problem) {
  const Sky& sky = problem.sky;
  const int64_t used = problem.survey.used;
  const double terms = static_cast<double>(used) + skippedTermCost * static_cast<double>(problem.survey.unused);
  const double exactSeconds = terms * static_cast<double>(sky.count()) * device.secondsPerTerm();
  // A grid needs two modes on each axis.
  if (sky.pixels[0] == 1 || sky.pixels[1] == 1) {
    if (exactSeconds <= fallbackSeconds) return std::nullopt;
    throw Error(code::invalidInput,
                "modes: expected at least 2 pixels on each axis for so many visibilities, or the method `direct`",
                "modes");
  }
  const auto designerFor = [&](double distinct) {
    return Designer(device, problem,
                    errorTarget({.modes = {sky.pixels[0], sky.pixels[1], 1},
                                 .output = problem.output,
                                 .tolerance = problem.tolerance,
                                 .distinctNodes = distinct}));
  };
  double distinct = distinctVisibilities(problem);
  Designer designer = designerFor(distinct);
  std::optional<StackDesign> fast = designer.cheapest();
  if (exactSeconds <= (fast ? fast->seconds : fallbackSeconds)) return std::nullopt;
  // Near the floor no window has the margin that few distinct visibilities call for, so they get the widest there is.
  while (!fast && distinct < static_cast<double>(used)) fast = designerFor(distinct *= 4).cheapest();
  if (fast) return fast;
  if (designer.leastBytes < INFINITY)
    planeBudget(device).require(designer.leastBytes, "modes", "one plane of this image");
  if (designer.leastBins > mostBins && designer.leastBins < INFINITY) {
    throw Error(code::invalidInput,
                text("inputs.uvw: w reaches ", std::setprecision(3), problem.survey.mostW,
                     " wavelengths, which in this field takes ", designer.leastBins, " planes, and the limit is ",
                     mostBins, "; uvw is in metres, and channels in Hz"),
                "inputs.uvw");
  }
  throw Error(code::toleranceUnreachable,
              text("tolerance: no windows reach ", problem.tolerance,
                   " for this image; loosen it, or ask for the method `direct`"),
              "tolerance");
}

}  // namespace

std::string StackProblem::key() const {
  return cunfft::key(sky.pixels[0], sky.pixels[1], extent.lowest, extent.highest, survey.used, survey.unused,
                     distinctVisibilities(*this), survey.longestU, survey.leastW, survey.mostW, int(output),
                     int(arithmetic), tolerance, crowding.nodes, crowding.additions);
}

std::string StackDesign::key() const {
  return cunfft::key(geometry.grid[0], geometry.grid[1], geometry.width(), geometry.window->oversampling,
                     int(arithmetic()), axis.width, axis.spacing, rounding.target);
}

Workload StackDesign::workloadOf(int64_t nodes, int planesAtOnce) const {
  return {.nodes = nodes,
          .batch = std::bit_floor(static_cast<unsigned>(std::min({axis.width, planesAtOnce, mostPlanesInCall}))),
          // Half of what is safe is left for the other bins of a plane, which add to the same cells.
          .safeAdditions = rounding.safeAdditions() / 2,
          .coverage = binCoverage,
          .hasAllGrids = true};
}

std::optional<StackDesign> designStack(const Device& device, Cache& cache, const StackProblem& problem) {
  if (problem.survey.used == 0) return std::nullopt;
  checkPhaseRounding(problem);
  const std::string name = key("stackDesign", problem.key());
  auto known = cache.find<std::optional<StackDesign>>(name);
  if (!known) {
    known = std::make_shared<std::optional<StackDesign>>(design(device, problem));
    cache.keep(name, known, 0);
  }
  return *known;
}

}  // namespace cunfft
