#include "cunfft/device/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "cunfft/core/error.h"

namespace cunfft {
namespace {

/// Runs tasks in order, on a thread that lasts as long as the process.
class Background {
 public:
  static void run(std::function<void()> task) {
    // Never destroyed, so that an exit does not wait for the GPU.
    static auto* const self = new Background;
    const std::lock_guard lock(self->mutex_);
    self->tasks_.push_back(std::move(task));
    self->wake_.notify_one();
  }

 private:
  Background() {
    std::thread([this] {
      while (true) next()();
    }).detach();
  }

  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
};

void require(bool succeeded) {
  if (!succeeded) throw Error(code::callRefused, text("The worker could not get host memory: ", std::strerror(errno)));
}

}  // namespace

SharedMemory::SharedMemory(const std::string& name, size_t bytes)
    : file_(memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  require(static_cast<bool>(file_));
  require(ftruncate(file_.get(), static_cast<off_t>(bytes)) == 0);
  // A client that could shorten the file would end this process with SIGBUS.
  require(fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0);
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  require(data != MAP_FAILED);
  memory_ = {static_cast<std::byte*>(data), bytes};
}

SharedMemory::~SharedMemory() { munmap(data(), memory_.size()); }

void SharedMemory::pin(int device) {
  if (device_ >= 0) return;
  device_ = device;
  Background::run([self = shared_from_this(), device] { pinHostMemory(device, self->memory_); });
}

void SharedMemory::close() {
  file_.close();
  Background::run([self = shared_from_this(), device = device_] {
    if (device >= 0) unpinHostMemory(device, self->memory_);
    mmap(self->data(), self->memory_.size(), PROT_READ | PROT_WRITE,
         MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  });
}

}  // namespace cunfft
