#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "cunfft/device/context.h"
#include "cunfft/plan/cache.h"

namespace cunfft {

/// A context on a device, and the thread that runs its jobs one at a time.
class Engine {
 public:
  struct Task {
    std::function<void(Context&, Cache&)> run;
    /// Called last, on the engine's thread, with what `run` threw or with null.
    std::function<void(std::exception_ptr)> finish;
    Progress::Listener onProgress;
    Terms terms;
  };

  /// Without `cacheBytes`, the cache may keep a quarter of the device's budget.
  Engine(const DeviceConfig& config, std::optional<size_t> cacheBytes);
  /// Another engine on this one's device, with the same memory and cache.
  static std::unique_ptr<Engine> beside(const Engine& other);
  /// Cancels the tasks, and waits until each has finished.
  ~Engine();

  void submit(Task task);
  /// Stops the running task at its next step, and fails the waiting ones.
  void cancel();

  const Device& device() const { return *shared_->device; }
  const Cache& cache() const { return shared_->cache; }

 private:
  struct Shared {
    Shared(const DeviceConfig& config, std::optional<size_t> cacheBytes);

    std::unique_ptr<Device> device;
    Cache cache;
  };

  explicit Engine(std::shared_ptr<Shared> shared);

  void serve();
  std::exception_ptr attempt(const Task& task);

  std::shared_ptr<Shared> shared_;
  std::unique_ptr<Context> context_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  /// How many tasks at the front of the queue are canceled.
  size_t canceledTasks_ = 0;
  std::atomic<size_t> submitted_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

}  // namespace cunfft
