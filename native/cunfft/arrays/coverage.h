#pragma once

#include "cunfft/arrays/load.h"

namespace cunfft {

/// About what share of the period the nodes cover, from a sample: 1, 1/2, 1/4 and so on.
/// Spokes leave the corners empty, and a cluster nearly everything, which changes the cheapest plan.
double estimateCoverage(const NodeArray& nodes);

/// Whether most nodes of a sample are followed by a near one, as on a spoke or a lattice.
bool comeInRuns(const NodeArray& nodes);

}  // namespace cunfft
