#include "cunfft/arrays/store.h"
#include "cunfft/operations/linear/conjugate_gradient.h"
#include "cunfft/operations/linear/sense.h"
#include "cunfft/operations/linear/toeplitz.h"
#include "cunfft/operations/linear/transform.h"
#include "cunfft/operations/memory_budget.h"
#include "cunfft/operations/requests_generated.h"
#include "cunfft/operations/transform_inputs.h"

namespace cunfft {
namespace {

/// Below this tolerance or residual the solver's own vectors are double.
constexpr double finestSingle = 5e-6;
constexpr double finestTolerance = toleranceFloor(Precision::float64);
/// The residuals that the two precisions reach with room to spare.
constexpr double defaultResidual(Precision precision) { return precision == Precision::float32 ? 1e-6 : 1e-12; }
/// Long sums may round this many times worse than one value does.
constexpr double sumRoundings = 1000;
/// Toeplitz's entries and right sides are this much more exact than A has to be.
constexpr double toeplitzMargin = 100;
/// Its setup must pay within this many steps, since a solve may end early.
constexpr int64_t stepsToPay = 20;
/// Each group of coils reads and writes the whole image, so it spans several of the plan's passes.
constexpr int64_t passesPerGroup = 4;
/// Small vectors go through the stages in groups of at least this many values.
constexpr int64_t groupValues = 1 << 18;

/// The solution, the residual, the direction and its image.
constexpr double solverVectors = 4;

/// The residual after each step is the largest of the batch. A part that stopped early stays at its last.
void mergeResiduals(std::vector<double>& all, const std::vector<double>& part) {
  if (part.empty()) return;
  all.resize(std::max(all.size(), part.size()), all.empty() ? 0 : all.back());
  for (size_t step = 0; step < all.size(); ++step)
    all[step] = std::max(all[step], part[std::min(step, part.size() - 1)]);
}

class InverseRunner {
 public:
  /// `precision` is that of the solver's vectors and the sensitivities. A plan's arithmetic may be wider.
  InverseRunner(Context& context, Cache& cache, const InverseRequest& request, const TransformInputs& inputs,
                Precision precision)
      : context_(context),
        cache_(cache),
        request_(request),
        inputs_(inputs),
        budget_(context.device),
        precision_(precision),
        residual_(request.residual.value_or(defaultResidual(precision))),
        problem_(describe()),
        convention_{request.sign, request.modeOrder},
        coils_(loadCoils()) {}

  Result run() {
    prepareToeplitz();
    if (!toeplitz_) preparePlan(problem_);
    divideMemory();
    context_.checkMaySplit(images_.parts());
    const Transform transform(context_, *plan_, convention_, weights_.data());
    const SenseNormal normal(coils_, toeplitz_ ? *toeplitz_ : static_cast<const NormalOperator&>(transform),
                             stepGroup_);

    const int64_t steps = images_.parts() * request_.iterations;
    context_.progress.expect(steps);
    std::vector<double> residuals;
    bool converged = true;
    for (int64_t part = 0; part < images_.parts(); ++part) {
      const auto afterStep = [&](int64_t done) { context_.progress(part * request_.iterations + done, steps); };
      const Solutions solutions = solveByConjugateGradients(
          normal, request_.regularization, rightSides(transform, images_[part]), stoppingRule(normal), afterStep);
      storeValues(context_, solutions.values.data(), precision_, inputs_.modesBlock(images_[part]),
                  {request_.outputs.coefficients, request_.precision});
      mergeResiduals(residuals, solutions.residuals);
      converged = converged && solutions.converged;
    }
    storeResiduals(residuals);
    const auto listed = std::span(residuals).last(std::min(residuals.size(), maxReportedSteps));
    return {PlanSettings::of(*plan_, std::max<int64_t>(images_.parts(), 1)),
            {{"toeplitz", toeplitz_.has_value()}, {"residual", residual_}},
            {{"residuals", Json::listOf(listed)}, {"steps", std::ssize(residuals)}, {"converged", converged}}};
  }

 private:
  Problem describe() const {
    Problem problem = inputs_.describe(cache_, request_);
    problem.output = Precision::float64;
    problem.arithmetic = precision_;
    problem.realSamples = false;
    // The steps keep their samples in sorted order.
    problem.inRuns = true;
    if (residual_ > 0) problem.largestRoundoff = std::max(residual_, finestTolerance) / unreachableRoundings;
    return problem;
  }

  double imageBytes() const { return countOf(problem_.modes) * static_cast<double>(complexBytes(precision_)); }
  int64_t coilCount() const { return problem_.batch / std::max<int64_t>(request_.batch, 1); }

  /// What stays whatever the split: the sensitivities, the nodes, and the weights in two orders.
  double fixedBytes(const Choice& choice) const {
    return (request_.inputs.sensitivities ? static_cast<double>(coilCount()) * imageBytes() : 0) +
           static_cast<double>(choice.cost.nodeBytes + problem_.nodes * (inputs_.nodes.bytesPerNode() + 20));
  }

  double vectorBytes(const Choice& choice) const {
    return static_cast<double>(choice.cost.vectorBytes +
                               (inputs_.modeCount() + problem_.nodes) * complexBytes(choice.arithmetic()));
  }

  double leastBytes(const Choice& choice) const {
    return fixedBytes(choice) + vectorBytes(choice) + solverVectors * imageBytes();
  }

  Coils loadCoils() const {
    const char* const what = "the inverse of one image on these nodes";
    // Before any planning, whose sizes could overflow.
    budget_.require(solverVectors * imageBytes(), "modes", what);
    if (problem_.nodes > maxPlanNodes) budget_.require(INFINITY, "inputs.nodes", what);
    budget_.require(leastBytes(cachedChoice(context_, cache_, problem_)), "modes", what);
    Coils coils{.space = {inputs_.modeCount(), precision_}};
    if (request_.inputs.sensitivities) {
      const ArrayReader maps(*request_.inputs.sensitivities);
      maps.expectSize(coilCount() * inputs_.modeCount());
      coils.maps = loadValues(context_, maps, inputs_.modesBlock({0, coilCount()}), Values::complex, precision_);
    }
    return coils;
  }

  void preparePlan(const Problem& problem) {
    plan_.reset();
    const auto load = [&] {
      if (!nodes_) nodes_ = inputs_.nodes.load(context_, {0, problem_.nodes});
      return *nodes_;
    };
    const auto before = std::exchange(weightsArithmetic_, std::nullopt);
    plan_.emplace(context_, cache_, problem, NodeSource{inputs_.nodes.key(), load});
    weightsArithmetic_ = plan_->arithmetic();
    if (before == weightsArithmetic_) return;
    weights_ = {};
    weights_ = inputs_.loadWeights(context_, {0, problem_.nodes}, plan_->arithmetic());
  }

  /// The device's forecast for FFTs on this grid, with next to no nodes.
  Cost costOfFfts(Geometry geometry) const {
    geometry.window = leastSquaresWindow(2, 2);
    return estimateCost(context_.device, geometry, {1, problem_.batch, 1});
  }

  bool toeplitzPays(const Problem& finer, const Geometry& geometry) const {
    const Choice gridding = cachedChoice(context_, cache_, problem_);
    const double gridBytes = countOf(geometry.grid) * static_cast<double>(complexBytes(precision_));
    if (!gridding.geometry || !budget_.holds(4 * gridBytes)) return false;
    try {
      const Choice rightSides = cachedChoice(context_, cache_, finer);
      const Choice entries = cachedChoice(context_, cache_, Toeplitz::entriesProblem(finer));
      const double bytes = std::max(leastBytes(rightSides), leastBytes(entries) + 2 * gridBytes) + 3 * gridBytes;
      const auto transforms = static_cast<double>(2 * std::min(request_.iterations, stepsToPay));
      return budget_.holds(bytes) &&
             entries.cost.seconds + rightSides.cost.seconds + transforms * costOfFfts(geometry).seconds <
                 (transforms + 1) * gridding.cost.seconds;
    } catch (const Error&) {
      // No window is that fine.
      return false;
    }
  }

  /// Toeplitz's error is in AᴴWA itself, so the condition number κ magnifies it in the solution, where an error in A is
  /// magnified by √κ. It runs only if its solution is thus no worse, and λ is far above its error.
  void prepareToeplitz() {
    if (request_.regularization == 0 || problem_.direct) return;
    const double rounding = 4 * unitRoundoff(precision_);
    Problem finer = problem_;
    finer.tolerance = std::max({problem_.tolerance / toeplitzMargin, rounding / 2, finestTolerance});
    const Geometry geometry = Toeplitz::geometryFor(problem_, precision_);
    if (!toeplitzPays(finer, geometry)) return;

    preparePlan(Toeplitz::entriesProblem(finer));
    toeplitz_.emplace(context_, cache_, geometry, *plan_, weights_.data(), convention_);
    const double condition = 1 + toeplitz_->norm() * coils_.peakGain(context_) / request_.regularization;
    const double error = finer.tolerance + rounding;
    if (!(error * std::sqrt(condition) <= problem_.tolerance && error * condition <= 0.01)) return toeplitz_.reset();
    toeplitzCost_ = costOfFfts(geometry);
    preparePlan(finer);
  }

  void divideMemory() {
    nodes_.reset();
    const Choice& choice = plan_->choice();
    const auto convolutionBytes = static_cast<double>(toeplitzCost_.vectorBytes);
    const double each = std::max(vectorBytes(choice), convolutionBytes + imageBytes());
    const double solverBytes = solverVectors * imageBytes();
    const MemoryBudget room = budget_.less(fixedBytes(choice) + convolutionBytes / 2);
    const int64_t small = groupValues / (inputs_.modeCount() + problem_.nodes);
    const auto groupOf = [&](int64_t wanted) {
      return room.less(solverBytes).share(0.5).split(problem_.batch, each, std::max(wanted, small)).each;
    };
    planGroup_ = groupOf(passesPerGroup * choice.cost.vectorsPerPass);
    stepGroup_ = toeplitz_ ? groupOf(toeplitzCost_.vectorsPerPass) : planGroup_;
    images_ =
        room.less(static_cast<double>(std::max(planGroup_, stepGroup_)) * each).split(request_.batch, solverBytes + 64);
  }

  Buffer rightSides(const Transform& transform, Range images) const {
    return senseAdjoint(coils_, transform, planGroup_, images.count, [&](Range rows) {
      rows.first += images.first * coils_.count();
      return inputs_.loadData(context_, rows, {0, problem_.nodes}, plan_->choice());
    });
  }

  StoppingRule stoppingRule(const NormalOperator& normal) const {
    // The planner keeps all rounding under the tolerance, and mostly far under.
    const double tolerance = std::max(problem_.tolerance, finestTolerance);
    const double trusted = residual_ > 0 ? std::max(residual_, sumRoundings * normal.roundoff()) : tolerance;
    return {request_.iterations, residual_, std::min(trusted, tolerance), !request_.residual};
  }

  /// NaN stands for the steps that were not run.
  void storeResiduals(std::vector<double> residuals) const {
    if (!request_.outputs.residuals) return;
    residuals.resize(request_.iterations, NAN);
    storeBytes(context_, std::as_bytes(std::span(residuals)), 0, *request_.outputs.residuals);
  }

  Context& context_;
  Cache& cache_;
  const InverseRequest& request_;
  const TransformInputs& inputs_;
  MemoryBudget budget_;
  Precision precision_;
  double residual_;
  Problem problem_;
  /// A's.
  Convention convention_;
  Coils coils_;
  std::optional<Nodes> nodes_;
  std::optional<Plan> plan_;
  Buffer weights_;
  std::optional<Precision> weightsArithmetic_;
  std::optional<Toeplitz> toeplitz_;
  Cost toeplitzCost_;
  /// The most vectors at a time for the right sides and for a step.
  int64_t planGroup_ = 1;
  int64_t stepGroup_ = 1;
  Split images_;
};

int64_t countCoils(const InverseRequest& request) {
  if (!request.inputs.sensitivities) return 1;
  int64_t coils = ArrayReader(*request.inputs.sensitivities).size();
  for (const int64_t modes : request.modes) coils /= modes;
  return std::max<int64_t>(coils, 1);
}

}  // namespace

Result run(Context& context, Cache& cache, const InverseRequest& request) {
  const TransformInputs inputs(request, Direction::adjoint, request.inputs.samples,
                               request.batch * countCoils(request));
  const bool isFine =
      request.tolerance.value_or(0) < finestSingle || (request.residual > 0.0 && request.residual < finestSingle);
  return wideningIfNeeded(isFine ? Precision::float64 : request.precision, [&](Precision precision) {
    return InverseRunner(context, cache, request, inputs, precision).run();
  });
}

}  // namespace cunfft
