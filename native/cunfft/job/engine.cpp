#include "cunfft/job/engine.h"

namespace cunfft {

Engine::Engine(const DeviceConfig& config, std::optional<size_t> cacheBytes)
    : device_(openDevice(config)), cache_(cacheBytes.value_or(device_->budgetBytes() / 4)) {
  device_->reclaim = [this] { return cache_.dropOldest(); };
  thread_ = std::thread([this] { serve(); });
}

Engine::~Engine() {
  cancel();
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Engine::submit(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void Engine::cancel() {
  const std::lock_guard lock(mutex_);
  canceledTasks_ = tasks_.size();
  device_->canceled = true;
}

void Engine::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) break;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    device_->canceled = canceledTasks_ > 0;
    if (canceledTasks_ > 0) --canceledTasks_;
    lock.unlock();
    task.finish(attempt(task));
  }
  while (cache_.dropOldest()) {
  }
}

std::exception_ptr Engine::attempt(const Task& task) {
  try {
    // This also drops what a failed job left in the record.
    device_->takeRecord();
    device_->checkCanceled();
    Context context{*device_, cache_};
    task.run(context);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace cunfft
