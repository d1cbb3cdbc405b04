// A step goes from a point y, ahead of the solution x, to the trial z = shrink(y − gradient(y) / L). N is applied only
// to z: y is a combination of two solutions, so N y is the same combination of their images.
//
// That also gives the objective at z, and the curvature from y to z, for nothing. L starts as an estimate of the
// largest curvature, from below. If a step finds more, L is raised and the trial is dropped, which is Beck and
// Teboulle's backtracking (2009). Momentum starts afresh when it points uphill (O'Donoghue and Candès, 2015).
//
// Each system has its own L and momentum, which stay on the device. A thread owns one cell.

#include "cunfft/device/rows.h"
#include "cunfft/operations/inverse/fista.h"

namespace cunfft {
namespace {

/// L is set this far above the curvature that was seen.
constexpr double curvatureMargin = 1.05;
/// It grows by at least this when a trial is dropped, so that few are.
constexpr double leastGrowth = 1.2;

struct State {
  /// The system is divided by this, so that its solution is of about the size 1.
  double scale = 0;
  /// The largest parts of the right side and of the initial solution, before that.
  double rightSidePeak = 0;
  double initialPeak = 0;
  /// L
  double curvature = 0;
  /// What residuals are relative to.
  double reference = 0;
  double residual = 0;
  double objective = 0;
  /// The shrinkage's error, over what the last step could bear.
  double excess = 0;
  /// FISTA's t, and the share of the last move by which y lies ahead.
  double age = 1;
  double momentum = 0;
  /// Whether the trial is to become the solution.
  bool accepted = false;
  bool running = false;
  bool outOfRange = false;
};

/// A point, and N times it.
template <class Real>
struct Point {
  Complex<Real>* values;
  Complex<Real>* image;
};

template <class Real>
struct Iteration {
  int64_t count;
  int64_t length;
  double regularization;
  double weight;
  State* states;
  Shrinkage* shrinkages;
  Complex<Real>* rightSide;
  Point<Real> solution;
  Point<Real> ahead;
  Point<Real> trial;

  /// One cell's part of the quadratic at the trial.
  CUNFFT_PORTABLE double quadraticAt(int64_t at) const {
    const Complex<Real> value = trial.values[at];
    return (dot(value, trial.image[at]) + regularization * dot(value, value)) / 2 - dot(value, rightSide[at]);
  }

  CUNFFT_PORTABLE double objectiveOf(int64_t system, double quadratic) const {
    return quadratic + weight / states[system].scale * shrinkages[system].penalty;
  }

  CUNFFT_PORTABLE void setThreshold(int64_t system) const {
    shrinkages[system].threshold = weight / states[system].scale / states[system].curvature;
  }
};

template <int Count>
struct Sums {
  double values[Count] = {};

  CUNFFT_PORTABLE Sums merged(Sums other) const {
    for (int which = 0; which < Count; ++which) other.values[which] += values[which];
    return other;
  }
};

struct Peaks {
  Largest rightSide;
  Largest initial;
  CUNFFT_PORTABLE Peaks merged(Peaks other) const {
    return {rightSide.merged(other.rightSide), initial.merged(other.initial)};
  }
};

/// Puts a vector of size 1 ahead, on which to measure the curvature: the right side, in which the operator has already
/// favoured its steepest directions, or the initial solution if that is zero.
template <class Real>
void chooseProbe(Context& context, Iteration<Real> on) {
  const auto sizes = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    return Peaks{{sizeOf(on.rightSide[at])}, {sizeOf(on.trial.values[at])}};
  };
  reduceRows<Peaks>(context, "fistaPeaks", on.count, on.length, sizes,
                    [=] CUNFFT_PORTABLE(int64_t system, Peaks peaks) {
                      State state;
                      state.rightSidePeak = peaks.rightSide.value;
                      state.initialPeak = peaks.initial.value;
                      on.states[system] = state;
                      on.shrinkages[system] = Shrinkage{};
                    });
  forEachInRows(context, "fistaProbe", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const State& state = on.states[system];
    on.ahead.values[at] = state.rightSidePeak > 0 ? dividedBy(on.rightSide[at], state.rightSidePeak)
                                                  : dividedBy(on.trial.values[at], state.initialPeak);
  });
}

/// Takes L from the probe's image, and scales the system.
template <class Real>
void calibrate(Context& context, Iteration<Real> on) {
  const auto squares = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    return Sums<2>{{dot(on.ahead.values[at], on.ahead.values[at]), dot(on.ahead.image[at], on.ahead.image[at])}};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t system, Sums<2> sums) {
    State& state = on.states[system];
    const double gain = on.regularization + (sums.values[0] > 0 ? std::sqrt(sums.values[1] / sums.values[0]) : 0);
    // With no curvature at all, any step size will do.
    state.curvature = gain == 0 ? 1 : curvatureMargin * gain;
    const double size = std::fmax(state.rightSidePeak / state.curvature, state.initialPeak);
    state.scale = size > 0 ? size : 1;
    const double peak = state.rightSidePeak > 0 ? state.rightSidePeak : state.curvature * state.initialPeak;
    state.reference = std::sqrt(sums.values[0]) * peak / state.scale;
    state.running = size > 0;
    state.outOfRange =
        !isInRange<Real>(state.rightSidePeak) || !isInRange<Real>(state.curvature) || !isInRange<Real>(size);
  };
  reduceRows<Sums<2>>(context, "fistaCalibrate", on.count, on.length, squares, finish);
  forEachInRows(context, "fistaScale", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    on.rightSide[at] = dividedBy(on.rightSide[at], on.states[system].scale);
    on.trial.values[at] = dividedBy(on.trial.values[at], on.states[system].scale);
  });
}

/// The trial holds the initial solution.
template <class Real>
void acceptStart(Context& context, Iteration<Real> on) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    return Sum{on.quadraticAt(system * on.length + index)};
  };
  reduceRows<Sum>(context, "fistaStart", on.count, on.length, term, [=] CUNFFT_PORTABLE(int64_t system, Sum quadratic) {
    State& state = on.states[system];
    state.objective = on.objectiveOf(system, quadratic.value);
    state.residual = state.running ? 1 : 0;
    state.accepted = true;
    on.setThreshold(system);
  });
}

/// Takes over an accepted trial, moves ahead, and leaves the gradient step from there as the trial.
template <class Real>
void advance(Context& context, Iteration<Real> on) {
  forEachInRows(context, "fistaAdvance", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const State& state = on.states[system];
    const Point<Real> taken = state.accepted ? on.trial : on.solution;
    const Complex<Real> value = taken.values[at];
    const Complex<Real> image = taken.image[at];
    const auto momentum = static_cast<Real>(state.momentum);
    const Complex<Real> ahead = value + (value - on.solution.values[at]) * momentum;
    const Complex<Real> aheadImage = image + (image - on.solution.image[at]) * momentum;
    const Complex<Real> gradient = aheadImage + ahead * static_cast<Real>(on.regularization) - on.rightSide[at];
    on.solution.values[at] = value;
    on.solution.image[at] = image;
    on.ahead.values[at] = ahead;
    on.ahead.image[at] = aheadImage;
    on.trial.values[at] = ahead - gradient * (1 / static_cast<Real>(state.curvature));
  });
}

/// Sums over a trial z, with its step d = z − y and its move m = z − x.
struct Trial {
  enum { stepSquare, stepCurvature, moveSquare, stepAlongMove, square, quadratic, count };
};

template <class Real>
CUNFFT_PORTABLE void judge(Iteration<Real> on, int64_t system, const double* sums, double wanted, double roundoff) {
  State& state = on.states[system];
  state.accepted = false;
  state.momentum = state.excess = 0;
  if (!state.running) return;
  const double step = std::sqrt(sums[Trial::stepSquare]);
  // A step this short is rounding, and the curvature along it cannot be measured.
  const double noise = unreachableRoundings * roundoff * std::sqrt(sums[Trial::square]);
  const double curving = sums[Trial::stepCurvature] + on.regularization * step * step;
  state.outOfRange = !std::isfinite(curving + sums[Trial::quadratic]);
  if (curving > state.curvature * step * (step + noise)) {
    state.curvature = std::fmax(leastGrowth * state.curvature, curvatureMargin * curving / (step * step));
    state.age = 1;
    return on.setThreshold(system);
  }

  const double gap = on.shrinkages[system].gap;
  const double distance = std::sqrt(step * step + 2 * gap);
  state.accepted = true;
  state.objective = on.objectiveOf(system, sums[Trial::quadratic]);
  state.residual = state.curvature * distance / state.reference;
  // Momentum can still carry the solution on where a single step is lost in rounding.
  state.running = state.residual > wanted && std::fmax(distance, std::sqrt(sums[Trial::moveSquare])) > noise;
  if (gap > 0) state.excess = gap / std::fmax(sums[Trial::moveSquare], noise * noise);
  const double age = sums[Trial::stepAlongMove] < 0 ? 1 : state.age;
  state.age = (1 + std::sqrt(1 + 4 * age * age)) / 2;
  state.momentum = (age - 1) / state.age;
}

template <class Real>
void measureTrial(Context& context, Iteration<Real> on, double wanted, double roundoff) {
  using TrialSums = Sums<Trial::count>;
  const auto term = [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const Complex<Real> value = on.trial.values[at];
    const Complex<Real> step = value - on.ahead.values[at];
    const Complex<Real> move = value - on.solution.values[at];
    return TrialSums{{dot(step, step), dot(step, on.trial.image[at] - on.ahead.image[at]), dot(move, move),
                      dot(step, move), dot(value, value), on.quadraticAt(at)}};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t system, TrialSums sums) {
    judge(on, system, sums.values, wanted, roundoff);
  };
  reduceRows<TrialSums>(context, "fistaTrial", on.count, on.length, term, finish);
}

struct StepSummary {
  Summary summary;
  Largest excess;
  CUNFFT_PORTABLE StepSummary merged(StepSummary other) const {
    return {summary.merged(other.summary), excess.merged(other.excess)};
  }
};

template <class Real>
StepSummary summarize(Context& context, Iteration<Real> on) {
  const auto ofSystem = [=] CUNFFT_PORTABLE(int64_t, int64_t system) {
    const State& state = on.states[system];
    return StepSummary{{state.residual, state.objective * state.scale * state.scale, state.running, state.outOfRange},
                       {state.excess}};
  };
  return rowTotals<StepSummary>(context, "fistaSummary", 1, on.count, ofSystem)[0];
}

/// Leaves the last accepted point, at its own scale, as the trial.
template <class Real>
void finishSolutions(Context& context, Iteration<Real> on) {
  forEachInRows(context, "fistaFinish", on.count, on.length, [=] CUNFFT_PORTABLE(int64_t system, int64_t index) {
    const int64_t at = system * on.length + index;
    const State& state = on.states[system];
    on.trial.values[at] = (state.accepted ? on.trial : on.solution).values[at] * static_cast<Real>(state.scale);
  });
}

template <class Real>
Solutions solve(Quadratic& problem, Penalty& penalty, double weight, StoppingRule rule, const AfterStep& afterStep) {
  using Value = Complex<Real>;
  const NormalOperator& normal = problem.normal;
  Context& context = normal.context;
  const Range systems{0, problem.systems()};
  std::vector<Buffer> buffers;
  const auto zeros = [&] {
    const Buffer& buffer = buffers.emplace_back(context.allocate(problem.rightSides.bytes()));
    context.clear(buffer.data(), buffer.bytes());
    return buffer.data<Value>();
  };
  const bool isWarm = problem.initial.bytes() > 0;
  if (!isWarm) zeros();
  Solutions solutions{std::move(isWarm ? problem.initial : buffers.back())};
  const Buffer states = context.allocate(systems.count * sizeof(State));
  const Buffer shrinkages = context.allocate(systems.count * sizeof(Shrinkage));
  const Iteration<Real> on{.count = systems.count,
                           .length = normal.domain.length,
                           .regularization = problem.regularization,
                           .weight = weight,
                           .states = states.data<State>(),
                           .shrinkages = shrinkages.data<Shrinkage>(),
                           .rightSide = problem.rightSides.data<Value>(),
                           .solution = {zeros(), zeros()},
                           .ahead = {zeros(), zeros()},
                           .trial = {solutions.values.template data<Value>(), zeros()}};
  const auto apply = [&](Point<Real> point) { normal.applyNormal(point.values, point.image, systems); };
  const auto record = [&] {
    const auto [summary, excess] = summarize(context, on);
    summary.checkRange(normal.domain.precision);
    solutions.history.push_back(summary);
    return excess.value;
  };

  chooseProbe(context, on);
  apply(on.ahead);
  calibrate(context, on);
  if (isWarm) {
    // The thresholds are still 0, so this only measures R.
    penalty.shrink(on.trial.values, on.shrinkages);
    apply(on.trial);
  }
  acceptStart(context, on);
  record();
  for (int64_t step = 1; step <= rule.steps && solutions.history.back().running; ++step) {
    context.checkCanceled();
    advance(context, on);
    penalty.shrink(on.trial.values, on.shrinkages);
    apply(on.trial);
    measureTrial(context, on, rule.residual, problem.roundoff());
    penalty.adjustEffort(record());
    afterStep(step);
  }
  finishSolutions(context, on);
  return solutions;
}

}  // namespace

Solutions solveByFista(Quadratic problem, Penalty& penalty, double weight, StoppingRule rule,
                       const AfterStep& afterStep) {
  return withReal(problem.normal.domain.precision,
                  [&]<class Real>(Real) { return solve<Real>(problem, penalty, weight, rule, afterStep); });
}

}  // namespace cunfft
