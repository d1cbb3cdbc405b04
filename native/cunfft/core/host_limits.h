#pragma once

// What this process may use of its machine. A container's limits are those of its control groups, in version 1 or 2.

#include <cstddef>

namespace cunfft {

/// Threads beyond a CPU quota would only be throttled, and hold up the others at each barrier.
int usableCores();
size_t usableMemoryBytes();

}  // namespace cunfft
