#pragma once

#include <iomanip>

#include "cunfft/core/error.h"
#include "cunfft/core/split.h"
#include "cunfft/device/device.h"

namespace cunfft {

/// The memory that an operation may still plan to use. Every operation fits its work to the device with this: it
/// requires what cannot be split, takes that off, and splits the rest into parts that fit what is left.
///
/// Bytes are doubles, so that the sizes of an absurd request cannot overflow. Nothing is allocated.
class MemoryBudget {
 public:
  /// What lies beyond `share` of the device's budget is for tables and the allocator's rounding.
  explicit MemoryBudget(const Device& device, double share = 0.9)
      : bytes_(share * static_cast<double>(device.budgetBytes())) {}
  explicit MemoryBudget(double bytes = 0) : bytes_(bytes) {}

  double bytes() const { return bytes_; }
  bool holds(double bytes) const { return bytes <= bytes_; }
  MemoryBudget less(double bytes) const { return MemoryBudget(bytes_ - bytes); }
  MemoryBudget share(double fraction) const { return MemoryBudget(bytes_ * fraction); }

  /// Throws out_of_memory, in the name of `field`, unless it holds what `what` needs.
  void require(double bytes, const char* field, const std::string& what) const {
    if (holds(bytes)) return;
    throw Error(code::outOfMemory,
                text(field, ": ", what, " needs at least ", std::setprecision(3), bytes / 1e9,
                     " GB of memory, and this device has ", bytes_ / 1e9, " GB"),
                field);
  }

  /// Parts of as many items as it holds: at least one, and at most `most`.
  Split split(int64_t items, double bytesEach, int64_t most = INT64_MAX) const {
    const double fitting = std::min(bytes_ / std::max(bytesEach, 1.0), static_cast<double>(std::min(items, most)));
    return {items, static_cast<int64_t>(std::max(1.0, fitting))};
  }

 private:
  double bytes_;
};

}  // namespace cunfft
