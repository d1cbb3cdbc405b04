#include "cunfft/arrays/arrival.h"

#include <atomic>
#include <thread>

#include "cunfft/core/error.h"

namespace cunfft {
namespace {

/// A caller has this long, and then must keep up a tenth of the speed of one thread's copy.
constexpr double graceMilliseconds = 1000;
constexpr double leastBytesPerMillisecond = 1e6;
/// A sleep would add tens of microseconds, which matters only to a short wait.
constexpr double eagerMilliseconds = 3;

}  // namespace

size_t Arrival::await(size_t bytes) const {
  if (!counter_) return SIZE_MAX;
  const size_t needed = start_ + bytes;
  for (const Stopwatch waiting;;) {
    const size_t written = std::atomic_ref(*counter_).load(std::memory_order_acquire);
    if (written >= needed) return written - start_;
    const double earnedMilliseconds = static_cast<double>(written) / leastBytesPerMillisecond;
    if (sinceCall_.milliseconds() > graceMilliseconds + earnedMilliseconds) {
      throw Error(code::callRefused, "The caller's values reach shared memory too slowly");
    }
    if (waiting.milliseconds() < eagerMilliseconds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

}  // namespace cunfft
