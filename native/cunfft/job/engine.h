#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "cunfft/job/job.h"

namespace cunfft {

/// A device, its cache, and the thread that runs their jobs one at a time.
class Engine {
 public:
  struct Task {
    std::function<void(Context&)> run;
    /// Called last, on the engine's thread, with what `run` threw or with null.
    std::function<void(std::exception_ptr)> finish;
  };

  /// Without `cacheBytes`, the cache may keep a quarter of the device's budget.
  Engine(const DeviceConfig& config, std::optional<size_t> cacheBytes);
  /// Cancels the tasks, and waits until each has finished.
  ~Engine();

  void submit(Task task);
  /// Stops the running task at its next step, and fails the waiting ones.
  void cancel();

  const Device& device() const { return *device_; }
  const Cache& cache() const { return cache_; }

 private:
  void serve();
  std::exception_ptr attempt(const Task& task);

  std::unique_ptr<Device> device_;
  Cache cache_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  /// How many tasks at the front of the queue are canceled.
  size_t canceledTasks_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace cunfft
