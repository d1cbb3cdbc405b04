#pragma once

#include <optional>

#include "cunfft/arrays/load.h"

namespace cunfft {

/// About how many of the nodes the modes can tell apart, if a sample shows that they are few.
/// Nodes far closer than a wavelength give one sample many times, and count as one.
std::optional<double> countDistinctNodes(const NodeArray& nodes);

/// How many nodes make a sample for the next function.
inline constexpr int64_t distinctSampleSize = 96;
/// The same from a sample, in the host's memory, of `count` finite nodes.
std::optional<double> countDistinctNodes(const NodeView& sample, int64_t count, int dims, const Shape& modes);

}  // namespace cunfft
