#include "cunfft/device/device.h"

#include <algorithm>

#include "cunfft/core/error.h"
#include "cunfft/core/host_limits.h"

namespace cunfft {

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  device_->release(data_, bytes_);
  device_->usedBytes_ -= bytes_;
}

Device::Device(const DeviceConfig& config, size_t defaultBudgetBytes)
    : options_(config.options),
      threads_(config.threads > 0 ? config.threads : usableCores()),
      budgetBytes_(config.memoryBytes > 0 ? config.memoryBytes : defaultBudgetBytes) {}

Buffer Device::allocate(size_t bytes) {
  if (bytes == 0) return {};
  do {
    if (usedBytes_ + bytes > budgetBytes_) continue;
    if (void* data = acquire(bytes)) {
      usedBytes_ += bytes;
      if (recording_) record_.peakBytes = std::max<size_t>(record_.peakBytes, usedBytes_);
      return {this, data, bytes};
    }
  } while (reclaim());
  throw Error(code::outOfMemory, text("the device could not give the job ", bytes, " more bytes; it holds ",
                                      usedBytes_.load(), " of a budget of ", budgetBytes_));
}

void Device::time(Step step, const Work& work) {
  checkCanceled();
  if (timing()) return measure(step, work);
  work();
}

void Device::timeOnHost(Step step, const Work& work) {
  const Stopwatch stopwatch;
  work();
  noteTime(step, stopwatch.milliseconds());
}

void Device::unrecorded(const Work& work) {
  synchronize();
  struct Restore {
    bool& flag;
    bool value;
    ~Restore() { flag = value; }
  } restore{recording_, std::exchange(recording_, false)};
  work();
}

JobRecord Device::takeRecord() {
  synchronize();
  record_.peakBytes = std::max<size_t>(record_.peakBytes, usedBytes_);
  return std::exchange(record_, {});
}

void Device::checkCanceled() const {
  if (canceled) throw Error(code::canceled, "the job was canceled");
}

void Device::noteTime(Step step, double milliseconds) {
  if (timing()) record_.milliseconds[step] += milliseconds;
}

void Device::noteLaunch(const Launch& launch) {
  if (!recording_) return;
  auto& launches = record_.launches;
  const auto known = std::ranges::find_if(launches, [&](const Launch& other) { return launch.sameShape(other); });
  if (known == launches.end()) return launches.push_back(launch);
  known->milliseconds += launch.milliseconds;
}

}  // namespace cunfft
