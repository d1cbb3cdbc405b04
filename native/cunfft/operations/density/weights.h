#pragma once

#include <functional>

#include "cunfft/backend/backend.h"

namespace cunfft {

/// The same on every back end, so that they give the same weights.
Geometry densityGeometry(int dims, const Shape& modes);

/// Pipe and Menon's weights, as doubles: each step divides them by their own smoothed sum at each node. They come out
/// as the share of the period that each node stands for. `gridder` holds the nodes, and is null if there is no axis.
Buffer densityWeights(Context& context, const Geometry& geometry, Gridder* gridder, int64_t nodes, int64_t steps,
                      const std::function<void(int64_t done)>& afterStep);

}  // namespace cunfft
