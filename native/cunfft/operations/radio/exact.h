#pragma once

#include "cunfft/operations/radio/task.h"

namespace cunfft {

/// Runs a task by its exact sums, and returns in how many parts.
int64_t runExactly(Context& context, const RadioTask& task);

/// The relative error of a task's stored result, from the exact sums of up to `wanted` outputs.
double measureError(Context& context, const RadioTask& task, int64_t wanted);

}  // namespace cunfft
