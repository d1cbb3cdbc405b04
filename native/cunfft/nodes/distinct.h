#pragma once

#include <optional>

#include "cunfft/io/load.h"

namespace cunfft {

/// About how many of the nodes the modes can tell apart, if a sample shows that they are few.
/// Nodes far closer than a wavelength give one sample many times, and count as one.
std::optional<double> countDistinctNodes(const NodeArray& nodes);

}  // namespace cunfft
