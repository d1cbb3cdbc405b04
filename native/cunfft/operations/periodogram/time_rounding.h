#pragma once

#include <vector>

#include "cunfft/arrays/array_reader.h"

namespace cunfft {

/// Throws invalid_input if a curve's times, as `source` stores them, are rounded too coarsely to give the phases at
/// frequencies up to `highest`. Times that show themselves to be exact, as 0, 1, 2 … do, pass.
void requireFineTimes(const std::vector<double>& times, const Source& source, double highest);

}  // namespace cunfft
