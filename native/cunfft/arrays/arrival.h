#pragma once

#include <cstddef>
#include <cstdint>

#include "cunfft/device/job_record.h"

namespace cunfft {

/// Follows an array that a caller is still writing into shared memory. Any thread may use it.
class Arrival {
 public:
  /// Of an array that is whole.
  Arrival() = default;
  /// The caller keeps in `counter` how many bytes of its memory are written. The array's location begins `start` bytes
  /// in.
  Arrival(uint64_t* counter, size_t start) : counter_(counter), start_(start) {}

  /// Waits for the location's first `bytes` bytes, and returns how many there are by then, which may be far more.
  /// Throws call_refused for a caller so slow that it would hold the engine up.
  size_t await(size_t bytes) const;

 private:
  uint64_t* counter_ = nullptr;
  size_t start_ = 0;
  Stopwatch sinceCall_;
};

}  // namespace cunfft
