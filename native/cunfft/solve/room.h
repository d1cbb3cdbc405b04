#pragma once

#include <iomanip>

#include "cunfft/core/error.h"
#include "cunfft/device/device.h"

namespace cunfft {

/// The bytes that a solver may plan to use. The rest is for tables and the allocator's rounding.
inline double roomOn(const Device& device) { return 0.9 * static_cast<double>(device.budgetBytes()); }

/// Throws out_of_memory, in the name of `field`, if `what` needs more than that.
inline void requireRoom(const Device& device, double bytes, const char* field, const std::string& what) {
  if (bytes <= roomOn(device)) return;
  throw Error(code::outOfMemory,
              text(field, ": ", what, " needs at least ", std::setprecision(3), bytes / 1e9,
                   " GB of memory, and this device has ", roomOn(device) / 1e9, " GB"),
              field);
}

/// In a double, which cannot overflow.
inline double countOf(const Shape& shape) {
  return static_cast<double>(shape[0]) * static_cast<double>(shape[1]) * static_cast<double>(shape[2]);
}

/// How many things of `each` bytes to take at a time: from 1 to `wanted`, and as many as fit.
inline int64_t howManyFit(double room, double each, int64_t wanted) {
  return static_cast<int64_t>(std::max(1.0, std::min(room / std::max(each, 1.0), static_cast<double>(wanted))));
}

}  // namespace cunfft
