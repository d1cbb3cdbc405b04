#pragma once

#include <algorithm>
#include <functional>
#include <mutex>

#include "cunfft/device/job_record.h"

namespace cunfft {

/// Tells a listener how far a job is. Between the job's steps it repeats itself for as long as work goes on, so that
/// silence means a hang. Any thread may use it.
class Progress {
 public:
  using Listener = std::function<void(double done, double total)>;

  /// For a new job, of one step. The listener may be empty.
  void start(Listener listener) {
    const std::lock_guard lock(mutex_);
    listener_ = std::move(listener);
    steps_ = share_ = 0;
    total_ = 1;
    silence_ = {};
  }

  /// Sets how many steps the job has, and tells nobody yet.
  void expect(int64_t total) {
    const std::lock_guard lock(mutex_);
    total_ = static_cast<double>(total);
  }

  /// The job has finished this many of its steps.
  void operator()(int64_t done, int64_t total) {
    const std::lock_guard lock(mutex_);
    if (static_cast<double>(done) != steps_) share_ = 0;
    steps_ = static_cast<double>(done);
    total_ = static_cast<double>(total);
    tell();
  }

  /// Work goes on, and at least this share of the next step is done.
  void advance(double share = 0) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || silence_.milliseconds() < repeatMilliseconds) return;
    share_ = std::max(share_, share);
    tell();
  }

 private:
  static constexpr double repeatMilliseconds = 250;

  void tell() {
    silence_ = {};
    if (listener_) listener_(std::min(steps_ + share_, total_), total_);
  }

  std::mutex mutex_;
  Listener listener_;
  double steps_ = 0;
  double share_ = 0;
  double total_ = 1;
  Stopwatch silence_;
};

}  // namespace cunfft
