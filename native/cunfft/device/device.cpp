#include "cunfft/device/device.h"

#include <algorithm>

#include "cunfft/core/error.h"
#include "cunfft/core/host_limits.h"

namespace cunfft {
namespace {

/// Gives a flag a value when its scope ends.
struct Restore {
  bool& flag;
  bool value;
  ~Restore() { flag = value; }
};

void throwIfCanceled() {
  if (Seat::current->canceled) throw Error(code::canceled, "the job was canceled");
}

}  // namespace

Buffer::~Buffer() {
  if (data_ != nullptr) device_->release(data_, bytes_);
  if (device_ != nullptr) device_->usedBytes_ -= bytes_;
}

Device::Device(const DeviceConfig& config, size_t defaultBudgetBytes)
    : options_(config.options),
      threadCount_(config.threads > 0 ? config.threads : usableCores()),
      budgetBytes_(config.memoryBytes > 0 ? config.memoryBytes : defaultBudgetBytes) {}

Buffer Device::allocate(size_t bytes) {
  if (bytes == 0) return {};
  Seat& seat = *Seat::current;
  do {
    // Counted first, so that two seats cannot pass the budget together.
    const size_t used = usedBytes_ += bytes;
    Buffer buffer(this, nullptr, bytes);
    if (used <= budgetBytes_ && (buffer.data_ = acquire(bytes))) {
      if (seat.recording) seat.record.peakBytes = std::max(seat.record.peakBytes, used);
      return buffer;
    }
  } while (reclaim());
  throw Error(code::outOfMemory, text("the device could not give the job ", bytes, " more bytes; it holds ",
                                      usedBytes_.load(), " of a budget of ", budgetBytes_));
}

void Device::startComputing() {
  if (Seat::current->computing) return;
  while (!turn_.try_lock_for(std::chrono::milliseconds(10))) throwIfCanceled();
  Seat::current->computing = true;
  Seat::current->turn = {};
}

void Device::stopComputing() {
  if (!Seat::current->computing) return;
  const std::lock_guard turn(turn_, std::adopt_lock);
  const Restore ended{Seat::current->computing, false};
  synchronize();
  if (timing()) Seat::current->record.computeMilliseconds += Seat::current->turn.milliseconds();
}

void Device::time(Step step, const Work& work) {
  checkCanceled();
  startComputing();
  measureIfTiming(step, work);
}

void Device::timeOnHost(Step step, const Work& work) {
  const Stopwatch stopwatch;
  work();
  noteTime(step, stopwatch.milliseconds());
}

void Device::unrecorded(const Work& work) {
  synchronize();
  const Restore restore{Seat::current->recording, std::exchange(Seat::current->recording, false)};
  work();
}

JobRecord Device::takeRecord() {
  stopComputing();
  synchronize();
  JobRecord& record = Seat::current->record;
  record.peakBytes = std::max<size_t>(record.peakBytes, usedBytes_);
  return std::exchange(record, {});
}

void Device::checkCanceled(double share) const {
  throwIfCanceled();
  Seat::current->progress.advance(share);
}

void Device::noteTime(Step step, double milliseconds) {
  if (timing()) Seat::current->record.milliseconds[step] += milliseconds;
}

void Device::noteLaunch(const Launch& launch) {
  if (!Seat::current->recording) return;
  auto& launches = Seat::current->record.launches;
  const auto known = std::ranges::find_if(launches, [&](const Launch& other) { return launch.sameShape(other); });
  if (known == launches.end()) return launches.push_back(launch);
  known->milliseconds += launch.milliseconds;
}

}  // namespace cunfft
