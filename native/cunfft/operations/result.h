#pragma once

#include "cunfft/core/error.h"
#include "cunfft/core/json.h"
#include "cunfft/plan/plan.h"

namespace cunfft {

/// What the planner chose.
struct PlanSettings {
  /// None for the exact sum.
  std::optional<Geometry> geometry;
  std::string kernel;
  bool cached = false;
  int64_t parts = 1;

  static PlanSettings of(const Plan& plan, int64_t parts = 1) {
    return {plan.choice().geometry, plan.gridder() ? plan.gridder()->name() : "", plan.cached(), parts};
  }
};

/// What an operation says of its run. Its arrays have gone to the request's sinks.
struct Result {
  PlanSettings plan;
  /// Further entries for the job's `settings`.
  Record settings;
  Record report;
};

/// Calls `run` with `first`, and once more with double precision if single turns out not to hold.
template <class Run>
auto wideningIfNeeded(Precision first, const Run& run) {
  try {
    return run(first);
  } catch (const NeedsDouble&) {
    return run(Precision::float64);
  }
}

}  // namespace cunfft
