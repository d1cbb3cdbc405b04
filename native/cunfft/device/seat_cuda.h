#pragma once

#include <mutex>

#include "cunfft/device/handles_cuda.h"
#include "cunfft/device/seat.h"

namespace cunfft {

struct CudaSeat final : Seat {
  /// A host thread's pinned chunk, with the event that marks the end of its last copy.
  struct Staging {
    PinnedMemory memory;
    Event copied;
    double hostMilliseconds = 0;
  };
  struct Interval {
    Step step;
    Event start;
    Event end;
  };

  explicit CudaSeat(int threadCount) : Seat(threadCount), staging(threadCount) {}

  static CudaSeat& mine() { return static_cast<CudaSeat&>(*current); }

  /// For what the seat does out of its turn. It is idle between calls to the device.
  Stream stream = makeStream();
  std::vector<Staging> staging;
  /// Orders the host threads' copies on the stream.
  std::mutex copyMutex;
  std::vector<Interval> intervals;
  std::vector<Event> spareEvents;
};

}  // namespace cunfft
