#pragma once

#include "cunfft/operations/radio/stack_design.h"
#include "cunfft/operations/radio/task.h"
#include "cunfft/operations/result.h"

namespace cunfft {

/// Thrown when the visibilities prove too crowded for a design's single precision.
struct TooCrowded {
  Crowding found;
};

/// Runs a task by w-stacking. `used` counts its visibilities in use, and `isRepeated` says that an earlier job had the
/// same observation.
Result runStack(Context& context, Cache& cache, const RadioTask& task, const StackDesign& design, int64_t used,
                bool isRepeated);

}  // namespace cunfft
