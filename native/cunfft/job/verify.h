#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

/// The relative error of a sample of the stored outputs, against the exact sum of the inputs read afresh in double.
double measureError(Device& device, const TransformInputs& inputs);

}  // namespace cunfft
