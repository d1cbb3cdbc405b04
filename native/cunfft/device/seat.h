#pragma once

#include <atomic>

#include "cunfft/core/thread_pool.h"
#include "cunfft/device/progress.h"

namespace cunfft {

/// What a device keeps for each job that it holds. Cached plans serve every seat, so a job's is found by its threads.
struct Seat {
  explicit Seat(int threadCount) : threads(threadCount, [this] { current = this; }) {}
  virtual ~Seat() = default;

  static inline thread_local Seat* current = nullptr;

  /// Any thread may set this.
  std::atomic<bool> canceled = false;
  Progress progress;
  JobRecord record;
  bool recording = true;
  /// Whether it is this seat's turn to compute.
  bool computing = false;
  Stopwatch turn;
  ThreadPool threads;
};

}  // namespace cunfft
