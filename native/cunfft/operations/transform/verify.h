#pragma once

#include "cunfft/operations/transform/transform.h"

namespace cunfft {

/// The relative error of the stored result, against the exact sum of the inputs read afresh in double.
double measureError(Context& context, Cache& cache, const TransformJob& job);

}  // namespace cunfft
