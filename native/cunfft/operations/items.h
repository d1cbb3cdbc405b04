#pragma once

#include "cunfft/arrays/array.h"
#include "cunfft/core/error.h"

namespace cunfft {

/// How many sets of nodes a request has: one, or with `perItem` one for each index of their first axis.
template <class Request>
int64_t countItems(const Request& request) {
  if (!request.perItem.value_or(false)) return 1;
  const Source& nodes = request.inputs.nodes;
  if (!nodes.shape.empty() && nodes.shape[0] > 0) return nodes.shape[0];
  throw Error(code::invalidInput, text(nodes.field, ": expected at least one item"), nodes.field);
}

}  // namespace cunfft
