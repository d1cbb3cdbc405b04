#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// Adds λ·prior to the right sides, and returns λ‖prior‖², summed over the rows. It waits for the device.
double addPrior(Context& context, Space space, const Buffer& prior, double regularization, const Buffer& rightSides);

}  // namespace cunfft
