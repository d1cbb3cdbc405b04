#pragma once

#include "cunfft/core/split.h"
#include "cunfft/operations/transform_inputs.h"

namespace cunfft {

/// A part is a run of the batch on a run of the nodes.
struct TransformParts {
  Split nodes;
  Split vectors;
  Precision arithmetic;
};

/// Splits the batch, and then the nodes, until a part fits the device's memory.
/// Throws out_of_memory if the modes and grid of one vector do not fit.
TransformParts fitTransform(Context& context, Cache& cache, const TransformInputs& inputs, const Problem& problem);

}  // namespace cunfft
