#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

/// The most nodes and vectors of one part.
struct Split {
  int64_t nodes;
  int64_t vectors;
  Precision arithmetic;
};

/// Splits the batch, and then the nodes, until a part fits the device's memory. Nothing is allocated.
/// Throws out_of_memory if the modes and grid of one vector do not fit.
Split splitToFit(Context& context, const TransformInputs& inputs, const Problem& problem);

}  // namespace cunfft
