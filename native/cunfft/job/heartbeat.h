#pragma once

#include <atomic>
#include <chrono>

#include "cunfft/job/job.h"

namespace cunfft {

/// Shows that a job is alive, and lets it be canceled. Any of the job's threads may beat, as often as it likes.
class Heartbeat {
 public:
  explicit Heartbeat(Context& context) : context_(context) {}

  /// Sets what the progress counts up to. Only the job's own thread calls this and `advance`.
  void expect(int64_t total) { total_ = total; }

  /// Reports the progress at once.
  void advance(int64_t done) {
    done_ = done;
    context_.device.checkCanceled();
    context_.progress(done_, total_);
  }

  /// Throws if the job is canceled, and repeats the last progress if that is due.
  void beat() {
    context_.device.checkCanceled();
    const Clock::time_point now = Clock::now();
    Clock::time_point due = due_;
    if (now >= due && due_.compare_exchange_strong(due, now + interval)) context_.progress(done_, total_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{100};

  Context& context_;
  std::atomic<Clock::time_point> due_ = Clock::time_point::min();
  int64_t done_ = 0;
  int64_t total_ = 1;
};

}  // namespace cunfft
