// Each system's scalars stay on the device. The host reads one summary a step, whatever the number of systems.

#include "cunfft/core/error.h"
#include "cunfft/core/numbers.h"
#include "cunfft/device/rows.h"
#include "cunfft/operations/linear/conjugate_gradient.h"

namespace cunfft {
namespace {

/// Long sums can round worse than `unreachableRoundings`. Steps that chase their errors show by a curvature this many
/// times below all that went before.
constexpr double collapse = 10;
/// The solution's error is up to the condition number times the residual. In single precision, this leaves three
/// digits.
constexpr double worstSingleCondition = 1e3;
/// Scales from 1/n to n leave a float room for the products of a step.
constexpr double floatScale = 1e18;

struct State {
  /// The right side is divided by this, so that its largest part is 1.
  double scale = 0;
  /// Squared norms of the residual, at the start and now.
  double first = 0;
  double latest = 0;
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
};

struct Curvature {
  double along = 0;
  double squaredNorm = 0;
  CUNFFT_PORTABLE Curvature merged(Curvature other) const {
    return {along + other.along, squaredNorm + other.squaredNorm};
  }
};

struct Summary {
  double residual = 0;
  bool running = false;
  bool outOfRange = false;
  CUNFFT_PORTABLE Summary merged(Summary other) const {
    return {other.residual > residual ? other.residual : residual, running || other.running,
            outOfRange || other.outOfRange};
  }
};

template <class Real>
CUNFFT_PORTABLE bool isInRange(double scale) {
  if (sizeof(Real) == 8) return scale < 1e300;
  return scale == 0 || (scale > 1 / floatScale && scale < floatScale);
}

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

template <class Real>
void start(Context& context, Iteration<Real> on) {
  const auto size = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const Complex<Real> value = on.residual[system * on.length + index];
    return Largest{std::fabs(static_cast<double>(value.re)) / 2 + std::fabs(static_cast<double>(value.im)) / 2};
  };
  reduceRows<Largest>(context, "cgScale", on.count, on.length, size, [=] CUNFFT_PORTABLE(int64_t system, Largest peak) {
    State state;
    state.scale = peak.value;
    state.outOfRange = !isInRange<Real>(peak.value);
    on.states[system] = state;
  });
  const auto begin = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const double scale = on.states[system].scale > 0 ? on.states[system].scale : 1;
    const Complex<double> value{on.residual[at].re / scale, on.residual[at].im / scale};
    on.direction[at] = on.residual[at] = convertedTo<Real>(value);
    on.solution[at] = {0, 0};
    return Sum{value.squaredModulus()};
  };
  reduceRows<Sum>(context, "cgStart", on.count, on.length, begin, [=] CUNFFT_PORTABLE(int64_t system, Sum norm) {
    State& state = on.states[system];
    state.first = state.latest = norm.value;
    state.running = norm.value > 0;
  });
}

/// Adds λ's part to the image, and finds how far to go.
template <class Real>
void measureCurvature(Context& context, Iteration<Real> on, double regularization, double roundoff, double trusted) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const Complex<Real> direction = on.direction[at];
    const Complex<Real> image = on.image[at] + direction * static_cast<Real>(regularization);
    on.image[at] = image;
    const Complex<double> wide = convertedTo<double>(direction);
    return Curvature{wide.re * image.re + wide.im * image.im, wide.squaredModulus()};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t system, Curvature curvature) {
    State& state = on.states[system];
    if (!state.running) return;
    const double quotient = curvature.along / curvature.squaredNorm;
    state.outOfRange = !isInRange<Real>(std::fabs(quotient));
    if (quotient > state.steepest) state.steepest = quotient;
    if (quotient > 0) state.condition = std::fmax(state.condition, state.steepest / quotient);
    if (quotient < state.flattest && state.latest > trusted * trusted * state.first) state.flattest = quotient;
    state.running = quotient > roundoff * state.steepest && quotient * collapse > state.flattest;
    state.alpha = state.latest / curvature.along;
  };
  reduceRows<Curvature>(context, "cgCurvature", on.count, on.length, term, finish);
}

template <class Real>
void advance(Context& context, Iteration<Real> on, double stopAt) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    if (!on.states[system].running) return Sum{};
    const int64_t at = system * on.length + index;
    const auto alpha = static_cast<Real>(on.states[system].alpha);
    const Complex<Real> residual = on.residual[at] - on.image[at] * alpha;
    on.solution[at] += on.direction[at] * alpha;
    on.residual[at] = residual;
    return Sum{convertedTo<double>(residual).squaredModulus()};
  };
  reduceRows<Sum>(context, "cgAdvance", on.count, on.length, term, [=] CUNFFT_PORTABLE(int64_t system, Sum norm) {
    State& state = on.states[system];
    if (!state.running) return;
    state.beta = norm.value / state.latest;
    state.latest = norm.value;
    state.running = norm.value > stopAt * stopAt * state.first;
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
    return Summary{state.first > 0 ? std::sqrt(state.latest / state.first) : 0, state.running,
                   state.outOfRange || tooCoarse};
  };
  const Summary summary = rowTotals<Summary>(context, "cgSummary", 1, on.count, ofSystem)[0];
  if (!summary.outOfRange) return summary;
  if (sizeof(Real) == 4) throw NeedsDouble{};
  throw Error(code::resultOverflow,
              "precision: the normal equations are too large for double precision; scale the inputs", "precision");
}

template <class Real>
void restoreScale(Context& context, Iteration<Real> on) {
  forEachInRows(context, "cgFinish", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    Complex<Real>& value = on.solution[system * on.length + index];
    value = value * static_cast<Real>(on.states[system].scale);
  });
}

template <class Real>
Solutions solve(const NormalOperator& normal, double regularization, const Buffer& residual, StoppingRule rule,
                const std::function<void(int64_t)>& afterStep) {
  using Value = Complex<Real>;
  Context& context = normal.context;
  const auto count = static_cast<int64_t>(residual.bytes() / normal.domain.bytes(1));
  Solutions solutions{context.allocate(residual.bytes())};
  const Buffer direction = context.allocate(residual.bytes());
  const Buffer image = context.allocate(residual.bytes());
  const Buffer states = context.allocate(count * sizeof(State));
  const Iteration<Real> on{count,
                           normal.domain.length,
                           states.data<State>(),
                           solutions.values.template data<Value>(),
                           residual.data<Value>(),
                           direction.data<Value>(),
                           image.data<Value>()};
  const double roundoff = std::max(normal.roundoff(), unitRoundoff(normal.domain.precision));

  start(context, on);
  Summary summary = summarize(context, on, rule.widens);
  for (int64_t step = 1; step <= rule.steps && summary.running; ++step) {
    context.checkCanceled();
    normal.applyNormal(on.direction, on.image, count);
    measureCurvature(context, on, regularization, unitRoundoff(normal.domain.precision), rule.trustedResidual);
    advance(context, on, std::max(rule.residual, unreachableRoundings * roundoff));
    summary = summarize(context, on, rule.widens);
    solutions.residuals.push_back(summary.residual);
    afterStep(step);
  }
  restoreScale(context, on);
  solutions.converged = summary.residual <= rule.residual;
  return solutions;
}

}  // namespace

Solutions solveByConjugateGradients(const NormalOperator& normal, double regularization, Buffer rightSides,
                                    StoppingRule rule, const std::function<void(int64_t done)>& afterStep) {
  return withReal(normal.domain.precision,
                  [&]<class Real>(Real) { return solve<Real>(normal, regularization, rightSides, rule, afterStep); });
}

}  // namespace cunfft
