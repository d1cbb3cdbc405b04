// Each system's scalars stay on the device. The host reads one summary a step, whatever the number of systems.

#include "cunfft/device/rows.h"
#include "cunfft/operations/inverse/conjugate_gradient.h"

namespace cunfft {
namespace {

/// Long sums can round worse than `unreachableRoundings`. Steps that chase their errors show by a curvature this many
/// times below all that went before.
constexpr double collapse = 10;
/// The solution's error is up to the condition number times the residual. In single precision, this leaves three
/// digits.
constexpr double worstSingleCondition = 1e3;

struct State {
  /// The system is divided by this, so that the largest part of its right side and of its first residual is 1.
  double scale = 0;
  /// The squared norms of the right side (or of the first residual, if that is all there is), and of the residual.
  double reference = 0;
  double latest = 0;
  /// The larger of the two at the start, to which rounding errors are relative.
  double largest = 0;
  double objective = 0;
  /// The solution moves by α times the direction, and the next direction keeps β times this one.
  double alpha = 0;
  double beta = 0;
  /// The largest Rayleigh quotient so far, and the least at a trusted residual.
  double steepest = 0;
  double flattest = INFINITY;
  /// A lower bound on the condition number, from the quotients so far.
  double condition = 1;
  bool running = false;
  bool outOfRange = false;

  /// Whether the residual is above both the one that is wanted and the one that rounding allows.
  CUNFFT_PORTABLE bool isShortOf(double wanted, double roundoff) const {
    const double unreachable = unreachableRoundings * roundoff;
    return latest > wanted * wanted * reference && latest > unreachable * unreachable * largest;
  }
};

struct Curvature {
  double along = 0;
  double squaredNorm = 0;
  CUNFFT_PORTABLE Curvature merged(Curvature other) const {
    return {along + other.along, squaredNorm + other.squaredNorm};
  }
};

struct StartingSums {
  double rightSide = 0;
  double residual = 0;
  double objective = 0;
  CUNFFT_PORTABLE StartingSums merged(StartingSums other) const {
    return {rightSide + other.rightSide, residual + other.residual, objective + other.objective};
  }
};

template <class Real>
struct Iteration {
  int64_t count;
  int64_t length;
  State* states;
  Complex<Real>* solution;
  Complex<Real>* residual;
  Complex<Real>* direction;
  Complex<Real>* image;
};

/// The residual holds the right side. If `isWarm`, the solution holds its start, and the image N times that.
template <class Real>
void start(Context& context, Iteration<Real> on, bool isWarm, double regularization, StoppingRule rule,
           double roundoff) {
  const auto size = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    if (!isWarm) return Largest{sizeOf(on.residual[at])};
    on.image[at] += on.solution[at] * static_cast<Real>(regularization);
    return Largest{sizeOf(on.residual[at])}.merged({sizeOf(on.image[at])});
  };
  reduceRows<Largest>(context, "cgScale", on.count, on.length, size, [=] CUNFFT_PORTABLE(int64_t system, Largest peak) {
    State state;
    state.scale = peak.value > 0 ? peak.value : 1;
    state.outOfRange = !isInRange<Real>(peak.value);
    on.states[system] = state;
  });
  const auto begin = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const double scale = on.states[system].scale;
    const Complex<Real> rightSide = dividedBy(on.residual[at], scale);
    const Complex<Real> solution = isWarm ? dividedBy(on.solution[at], scale) : Complex<Real>{0, 0};
    const Complex<Real> residual = isWarm ? rightSide - dividedBy(on.image[at], scale) : rightSide;
    on.direction[at] = on.residual[at] = residual;
    on.solution[at] = solution;
    return StartingSums{dot(rightSide, rightSide), dot(residual, residual),
                        -(dot(solution, rightSide) + dot(solution, residual)) / 2};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t system, StartingSums sums) {
    State& state = on.states[system];
    state.reference = sums.rightSide > 0 ? sums.rightSide : sums.residual;
    state.latest = sums.residual;
    state.largest = std::fmax(sums.rightSide, sums.residual);
    state.objective = sums.objective;
    state.running = isWarm ? state.isShortOf(rule.residual, roundoff) : sums.residual > 0;
  };
  reduceRows<StartingSums>(context, "cgStart", on.count, on.length, begin, finish);
}

/// Adds λ's part to the image, and finds how far to go.
template <class Real>
void measureCurvature(Context& context, Iteration<Real> on, double regularization, double roundoff, double trusted) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const Complex<Real> direction = on.direction[at];
    const Complex<Real> image = on.image[at] + direction * static_cast<Real>(regularization);
    on.image[at] = image;
    return Curvature{dot(direction, image), dot(direction, direction)};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t system, Curvature curvature) {
    State& state = on.states[system];
    if (!state.running) return;
    const double quotient = curvature.along / curvature.squaredNorm;
    state.outOfRange = !isInRange<Real>(std::fabs(quotient));
    if (quotient > state.steepest) state.steepest = quotient;
    if (quotient > 0) state.condition = std::fmax(state.condition, state.steepest / quotient);
    if (quotient < state.flattest && state.latest > trusted * trusted * state.largest) state.flattest = quotient;
    state.running = quotient > roundoff * state.steepest && quotient * collapse > state.flattest;
    state.alpha = state.latest / curvature.along;
  };
  reduceRows<Curvature>(context, "cgCurvature", on.count, on.length, term, finish);
}

template <class Real>
void advance(Context& context, Iteration<Real> on, double wanted, double roundoff) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    if (!on.states[system].running) return Sum{};
    const int64_t at = system * on.length + index;
    const auto alpha = static_cast<Real>(on.states[system].alpha);
    const Complex<Real> residual = on.residual[at] - on.image[at] * alpha;
    on.solution[at] += on.direction[at] * alpha;
    on.residual[at] = residual;
    return Sum{dot(residual, residual)};
  };
  reduceRows<Sum>(context, "cgAdvance", on.count, on.length, term, [=] CUNFFT_PORTABLE(int64_t system, Sum norm) {
    State& state = on.states[system];
    if (!state.running) return;
    state.objective -= state.alpha * state.latest / 2;
    state.beta = norm.value / state.latest;
    state.latest = norm.value;
    state.running = state.isShortOf(wanted, roundoff);
  });
  forEachInRows(context, "cgDirection", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    if (!on.states[system].running) return;
    const int64_t at = system * on.length + index;
    on.direction[at] = on.residual[at] + on.direction[at] * static_cast<Real>(on.states[system].beta);
  });
}

template <class Real>
Summary summarize(Context& context, Iteration<Real> on, bool widens) {
  const auto ofSystem = [=] CUNFFT_PORTABLE(int64_t, int64_t system) {
    const State& state = on.states[system];
    const bool tooCoarse = widens && sizeof(Real) == 4 && !state.running && state.condition > worstSingleCondition;
    return Summary{state.reference > 0 ? std::sqrt(state.latest / state.reference) : 0,
                   state.objective * state.scale * state.scale, state.running, state.outOfRange || tooCoarse};
  };
  return rowTotals<Summary>(context, "cgSummary", 1, on.count, ofSystem)[0];
}

template <class Real>
void restoreScale(Context& context, Iteration<Real> on) {
  forEachInRows(context, "cgFinish", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    Complex<Real>& value = on.solution[system * on.length + index];
    value = value * static_cast<Real>(on.states[system].scale);
  });
}

template <class Real>
Solutions solve(Quadratic& problem, StoppingRule rule, const AfterStep& afterStep) {
  using Value = Complex<Real>;
  const NormalOperator& normal = problem.normal;
  Context& context = normal.context;
  const Range systems{0, problem.systems()};
  const size_t bytes = problem.rightSides.bytes();
  const bool isWarm = problem.initial.bytes() > 0;
  Solutions solutions{isWarm ? std::move(problem.initial) : context.allocate(bytes)};
  const Buffer direction = context.allocate(bytes);
  const Buffer image = context.allocate(bytes);
  const Buffer states = context.allocate(systems.count * sizeof(State));
  const Iteration<Real> on{systems.count,
                           normal.domain.length,
                           states.data<State>(),
                           solutions.values.template data<Value>(),
                           problem.rightSides.data<Value>(),
                           direction.data<Value>(),
                           image.data<Value>()};
  const auto record = [&] {
    solutions.history.push_back(summarize(context, on, rule.widens));
    solutions.history.back().checkRange(normal.domain.precision);
  };

  if (isWarm) normal.applyNormal(on.solution, on.image, systems);
  start(context, on, isWarm, problem.regularization, rule, problem.roundoff());
  record();
  for (int64_t step = 1; step <= rule.steps && solutions.history.back().running; ++step) {
    context.checkCanceled();
    normal.applyNormal(on.direction, on.image, systems);
    measureCurvature(context, on, problem.regularization, unitRoundoff(normal.domain.precision), rule.trustedResidual);
    advance(context, on, rule.residual, problem.roundoff());
    record();
    afterStep(step);
  }
  restoreScale(context, on);
  return solutions;
}

}  // namespace

Solutions solveByConjugateGradients(Quadratic problem, StoppingRule rule, const AfterStep& afterStep) {
  return withReal(problem.normal.domain.precision,
                  [&]<class Real>(Real) { return solve<Real>(problem, rule, afterStep); });
}

}  // namespace cunfft
