#pragma once

#include <functional>
#include <optional>

#include "cunfft/plan/plan.h"

namespace cunfft {

/// What a job runs on.
struct Context {
  Device& device;
  Cache& cache;
  Progress& progress;
  /// The solvers load and store through this, so that a benchmark can leave it out.
  std::function<void(const Device::Work&)> transfer = [](const Device::Work& work) { work(); };
};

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

struct JobResult {
  PlanSettings settings;
  JobRecord record;
  std::optional<double> measuredError;
};

}  // namespace cunfft
