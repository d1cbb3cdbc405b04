#include "cunfft/core/thread_pool.h"

#include <utility>

#include "cunfft/core/eager_wait.h"

namespace cunfft {

namespace {

/// A transform's passes follow each other within microseconds.
constexpr std::chrono::microseconds betweenPasses{100};

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { serve(thread); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (auto& worker : workers_) worker.join();
}

void ThreadPool::run(int64_t count, const Task& task) {
  if (count == 1) return task(0, 0);
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  lock.unlock();
  wake_.notify_all();
  drain(0);
  lock.lock();
  waitEagerly(lock, idle_, betweenPasses, [this] { return busy_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::serve(int thread) {
  std::unique_lock lock(mutex_);
  while (true) {
    waitEagerly(lock, wake_, betweenPasses, [this] { return closing_ || next_ < count_; });
    if (closing_) return;
    ++busy_;
    lock.unlock();
    drain(thread);
    lock.lock();
    if (--busy_ == 0) idle_.notify_one();
  }
}

void ThreadPool::drain(int thread) {
  for (int64_t index = next_++; index < count_; index = next_++) {
    try {
      (*task_)(index, thread);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_ || index < errorIndex_) {
        error_ = std::current_exception();
        errorIndex_ = index;
      }
      next_ = count_.load();
    }
  }
}

}  // namespace cunfft
