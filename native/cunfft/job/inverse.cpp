#include "cunfft/job/inverse.h"

#include "cunfft/plan/error_model.h"
#include "cunfft/solve/coils.h"
#include "cunfft/solve/conjugate_gradient.h"
#include "cunfft/solve/room.h"
#include "cunfft/solve/round_trip.h"
#include "cunfft/solve/toeplitz.h"

namespace cunfft {
namespace {

/// Below this tolerance or residual the solver's own vectors are double.
constexpr double finestSingle = 5e-6;
constexpr double finestTolerance = 1e-13;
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

class InverseRunner {
 public:
  InverseRunner(Context& context, const InverseRequest& request, const TransformInputs& inputs,
                const ArrayReader* sensitivities, Precision precision)
      : context_(context),
        device_(context.device),
        request_(request),
        inputs_(inputs),
        precision_(precision),
        residual_(request.residual.value_or(defaultResidual(precision))),
        problem_(describe()),
        convention_{-inputs.request.convention.sign, inputs.request.convention.order},
        coils_(loadCoils(sensitivities)) {}

  InverseResult run() {
    prepareToeplitz();
    if (!toeplitz_) {
      preparePlan(problem_);
      roundTrip_.emplace(device_, *plan_, problem_.nodes, weights_.data(), convention_);
    }
    divideMemory();
    const int64_t batch = request_.adjoint.batch;
    const int64_t parts = ceilDiv(batch, imagesEach_);
    InverseResult result{{PlanSettings::of(*plan_, std::max<int64_t>(parts, 1))}, toeplitz_.has_value(), residual_};
    context_.progress.expect(parts * request_.iterations);
    for (int64_t part = 0; part < parts; ++part) {
      const Range images{part * imagesEach_, std::min(imagesEach_, batch - part * imagesEach_)};
      const Solutions solutions = solve(images, [&](int64_t done) {
        context_.progress(part * request_.iterations + done, parts * request_.iterations);
      });
      context_.transfer([&] {
        storeValues(device_, solutions.values.data(), precision_, inputs_.modesBlock(images), Values::complex,
                    request_.adjoint.output);
      });
      mergeResiduals(result.residuals, solutions.residuals);
      result.converged = result.converged && solutions.converged;
    }
    return result;
  }

 private:
  /// A part that stopped early stays at its last residual.
  static void mergeResiduals(std::vector<double>& all, const std::vector<double>& part) {
    if (part.empty()) return;
    all.resize(std::max(all.size(), part.size()), all.empty() ? 0 : all.back());
    for (size_t step = 0; step < all.size(); ++step) {
      all[step] = std::max(all[step], part[std::min(step, part.size() - 1)]);
    }
  }

  Problem describe() const {
    Problem problem = describeProblem(context_, inputs_);
    checkToleranceFloor(problem);
    problem.output = Precision::float64;
    problem.arithmetic = precision_;
    problem.realSamples = false;
    // The steps keep their samples in sorted order.
    problem.inRuns = true;
    if (residual_ > 0) problem.largestRoundoff = std::max(residual_, finestTolerance) / unreachableRoundings;
    return problem;
  }

  double imageBytes() const { return countOf(problem_.modes) * static_cast<double>(complexBytes(precision_)); }
  int64_t coilCount() const { return problem_.batch / std::max<int64_t>(request_.adjoint.batch, 1); }

  /// What stays whatever the split: the sensitivities, the nodes, and the weights in two orders.
  double fixedBytes(const Choice& choice) const {
    return (request_.sensitivities ? static_cast<double>(coilCount()) * imageBytes() : 0) +
           static_cast<double>(choice.cost.nodeBytes + problem_.nodes * (inputs_.nodes.bytesPerNode() + 20));
  }

  double vectorBytes(const Choice& choice) const {
    return static_cast<double>(choice.cost.vectorBytes +
                               (inputs_.modeCount() + problem_.nodes) * complexBytes(choice.arithmetic()));
  }

  double leastBytes(const Choice& choice) const { return fixedBytes(choice) + vectorBytes(choice) + 4 * imageBytes(); }

  Coils loadCoils(const ArrayReader* sensitivities) const {
    const char* const what = "the inverse of one image on these nodes";
    // Before any planning, whose sizes could overflow.
    requireRoom(device_, 4 * imageBytes(), "modes", what);
    if (problem_.nodes > maxPlanNodes) requireRoom(device_, INFINITY, "inputs.nodes", what);
    requireRoom(device_, leastBytes(cachedChoice(device_, context_.cache, problem_)), "modes", what);
    Buffer maps;
    if (sensitivities) {
      const Block block = inputs_.modesBlock({0, sensitivities->size() / inputs_.modeCount()});
      context_.transfer([&] { maps = loadValues(device_, *sensitivities, block, Values::complex, precision_); });
    }
    return {device_, std::move(maps), inputs_.modeCount(), precision_};
  }

  void preparePlan(const Problem& problem) {
    plan_.reset();
    const auto load = [&] {
      if (!nodes_) context_.transfer([&] { nodes_ = inputs_.nodes.load(device_, {0, problem_.nodes}); });
      return *nodes_;
    };
    const auto before = std::exchange(weightsArithmetic_, std::nullopt);
    plan_.emplace(device_, context_.cache, problem, NodeSource{nodesKey(inputs_.request), load});
    weightsArithmetic_ = plan_->arithmetic();
    if (before == weightsArithmetic_) return;
    weights_ = {};
    context_.transfer([&] { weights_ = inputs_.loadWeights(device_, {0, problem_.nodes}, plan_->arithmetic()); });
  }

  /// The device's forecast for FFTs on this grid, with next to no nodes.
  Cost costOfFfts(Geometry geometry) const {
    geometry.window = leastSquaresWindow(2, 2);
    return device_.estimate(geometry, {1, problem_.batch, 1});
  }

  bool toeplitzPays(const Problem& finer, const Geometry& geometry) const {
    const Choice gridding = cachedChoice(device_, context_.cache, problem_);
    const double gridBytes = countOf(geometry.grid) * static_cast<double>(complexBytes(precision_));
    if (!gridding.geometry || 4 * gridBytes > roomOn(device_)) return false;
    try {
      const Choice rightSides = cachedChoice(device_, context_.cache, finer);
      const Choice entries = cachedChoice(device_, context_.cache, Toeplitz::entriesProblem(finer));
      const double bytes = std::max(leastBytes(rightSides), leastBytes(entries) + 2 * gridBytes) + 3 * gridBytes;
      const auto transforms = static_cast<double>(2 * std::min(request_.iterations, stepsToPay));
      return bytes <= roomOn(device_) &&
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
    const Geometry geometry = Toeplitz::geometryFor(device_, problem_, precision_);
    if (!toeplitzPays(finer, geometry)) return;

    preparePlan(Toeplitz::entriesProblem(finer));
    toeplitz_.emplace(device_, context_.cache, geometry, *plan_, problem_.nodes, weights_.data(), convention_);
    const double condition = 1 + toeplitz_->norm() * coils_.peakGain() / request_.regularization;
    const double error = finer.tolerance + rounding;
    if (!(error * std::sqrt(condition) <= inputs_.request.tolerance && error * condition <= 0.01)) {
      return toeplitz_.reset();
    }
    toeplitzCost_ = costOfFfts(geometry);
    preparePlan(finer);
  }

  void divideMemory() {
    nodes_.reset();
    const Choice& choice = plan_->choice();
    const auto convolutionBytes = static_cast<double>(toeplitzCost_.vectorBytes);
    const double each = std::max(vectorBytes(choice), convolutionBytes + imageBytes());
    const double room = roomOn(device_) - fixedBytes(choice) - convolutionBytes / 2;
    const int64_t small = groupValues / (inputs_.modeCount() + problem_.nodes);
    const auto groupOf = [&](int64_t vectors) {
      const int64_t wanted = std::min(problem_.batch, std::max(vectors, small));
      return howManyFit((room - 4 * imageBytes()) / 2, each, wanted);
    };
    planGroup_ = groupOf(passesPerGroup * choice.cost.vectorsPerPass);
    stepGroup_ = toeplitz_ ? groupOf(toeplitzCost_.vectorsPerPass) : planGroup_;
    const double left = room - static_cast<double>(std::max(planGroup_, stepGroup_)) * each;
    imagesEach_ = howManyFit(left, 4 * imageBytes() + 64, request_.adjoint.batch);
  }

  Buffer allocateModes(int64_t vectors, Precision arithmetic) const {
    return device_.allocate(vectors * inputs_.modeCount() * complexBytes(arithmetic));
  }

  Buffer rightSides(Range images) const {
    Buffer sides = allocateModes(images.count, precision_);
    coils_.forEachGroup(images.count, planGroup_, [&](const CoilGroup& group) {
      const Range vectors{(images.first + group.images.first) * coils_.count() + group.coils.first, group.vectors()};
      Buffer samples;
      context_.transfer([&] { samples = inputs_.loadData(device_, vectors, {0, problem_.nodes}, plan_->choice()); });
      const Buffer modes = allocateModes(vectors.count, plan_->arithmetic());
      plan_->adjoint(samples.data(), weights_.data(), modes.data(), vectors.count, inputs_.request.convention);
      coils_.combine(group, modes.data(), plan_->arithmetic(), sides.data());
    });
    return sides;
  }

  Solutions solve(Range images, const std::function<void(int64_t)>& afterStep) const {
    const Precision arithmetic = toeplitz_ ? precision_ : plan_->arithmetic();
    const auto apply = [&](const void* direction, void* image) {
      coils_.forEachGroup(images.count, stepGroup_, [&](const CoilGroup& group) {
        const Buffer modes = allocateModes(group.vectors(), arithmetic);
        coils_.expand(group, direction, modes.data(), arithmetic);
        toeplitz_ ? toeplitz_->apply(modes.data(), static_cast<int>(group.vectors()))
                  : roundTrip_->apply(modes.data(), group.vectors());
        coils_.combine(group, modes.data(), arithmetic, image);
      });
    };
    const double roundoff = toeplitz_ ? 0 : plan_->choice().rounding.unit;
    const LinearSystems systems{images.count, inputs_.modeCount(),     precision_,
                                apply,        request_.regularization, roundoff};
    // The planner keeps all rounding under the tolerance, and mostly far under.
    const double tolerance = std::max(problem_.tolerance, finestTolerance);
    const double trusted = residual_ > 0 ? std::max(residual_, sumRoundings * roundoff) : tolerance;
    const StoppingRule rule{request_.iterations, residual_, std::min(trusted, tolerance), !request_.residual};
    return solveByConjugateGradients(device_, systems, rightSides(images), rule, afterStep);
  }

  Context& context_;
  Device& device_;
  const InverseRequest& request_;
  const TransformInputs& inputs_;
  /// Of the solver's vectors and the sensitivities. A plan's arithmetic may be wider.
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
  /// One of the two applies AᴴWA.
  std::optional<RoundTrip> roundTrip_;
  std::optional<Toeplitz> toeplitz_;
  Cost toeplitzCost_;
  /// The most vectors at a time for the right sides and for a step, and the most images at a time.
  int64_t planGroup_ = 1;
  int64_t stepGroup_ = 1;
  int64_t imagesEach_ = 1;
};

}  // namespace

InverseResult runInverse(Context& context, const InverseRequest& request) {
  TransformRequest adjoint = request.adjoint;
  std::optional<ArrayReader> sensitivities;
  if (request.sensitivities) {
    int64_t coils = sensitivities.emplace(*request.sensitivities).size();
    for (const int64_t modes : adjoint.modes) coils /= modes;
    adjoint.batch *= std::max<int64_t>(coils, 1);
  }
  const TransformInputs inputs(adjoint);
  if (sensitivities) {
    expectSize(*sensitivities, std::max<int64_t>(1, sensitivities->size() / inputs.modeCount()) * inputs.modeCount());
  }
  const auto runIn = [&](Precision precision) {
    return InverseRunner(context, request, inputs, sensitivities ? &*sensitivities : nullptr, precision).run();
  };
  const bool isFine = adjoint.tolerance < finestSingle || (request.residual > 0.0 && request.residual < finestSingle);
  InverseResult result;
  try {
    result = runIn(isFine ? Precision::float64 : adjoint.output.precision);
  } catch (const NeedsDouble&) {
    result = runIn(Precision::float64);
  }
  if (request.residuals) {
    std::vector<double> padded = result.residuals;
    padded.resize(request.iterations, NAN);
    OutputFile output = *request.residuals;
    output.checksRange = false;
    storeValues(context.device, context.device.copyOf(padded).data(), Precision::float64,
                Block::ofRow({0, request.iterations}), Values::real, output);
  }
  result.job.record = context.device.takeRecord();
  return result;
}

}  // namespace cunfft
