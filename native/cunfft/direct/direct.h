#pragma once

#include "cunfft/device/context.h"
#include "cunfft/nodes/node_view.h"

namespace cunfft {

/// The transform by its definition, in double. Its pointers are to the device's memory.
struct DirectSum {
  Direction direction;
  NodeView nodes;
  int dims;
  Shape modes;
  Convention convention;
  /// For the adjoint; may be null.
  const double* weights = nullptr;
  /// If not null, only these `selected` outputs of each vector are computed, and written side by side.
  const int64_t* selection = nullptr;
  int64_t selected = 0;
};

/// `input` and `output` are rows of Complex<double>.
void sumDirectly(Context& context, const DirectSum& sum, const void* input, void* output, int64_t vectors);

}  // namespace cunfft
