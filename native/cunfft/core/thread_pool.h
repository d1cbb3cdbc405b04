#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cunfft {

/// Threads for one caller at a time, who works too, as thread 0.
class ThreadPool {
 public:
  using Task = std::function<void(int64_t index, int thread)>;

  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Runs tasks 0 to count - 1, handed out in order. If some throw, rethrows the error of the lowest.
  void run(int64_t count, const Task& task);

 private:
  void serve(int thread);
  void drain(int thread);

  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable idle_;
  const Task* task_ = nullptr;
  std::atomic<int64_t> count_ = 0;
  std::atomic<int64_t> next_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<bool> closing_ = false;
  std::exception_ptr error_;
  int64_t errorIndex_ = 0;
};

}  // namespace cunfft
