#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cunfft/core/error.h"
#include "cunfft/device/options.h"

namespace cunfft {

class Context;

/// The out_of_memory of memory that the budget allows and the system does not have.
struct MemoryRefused : Error {
  explicit MemoryRefused(const std::string& message) : Error(code::outOfMemory, message) {}
};

/// A processor and its memory, which all of its jobs share. Work on it goes through a `Context`.
class Device {
 public:
  virtual ~Device() = default;

  /// For a thread that will run jobs on this device, one at a time.
  virtual std::unique_ptr<Context> makeContext() = 0;
  /// Makes this the calling thread's device.
  virtual void select() const {}

  const Options& options() const { return options_; }
  /// Host threads of each context.
  int threadCount() const { return threadCount_; }
  /// The seconds that the exact sum takes for one pair of a node and a mode.
  virtual double secondsPerTerm() const = 0;

  /// The most memory that jobs and the cache may ever use together.
  size_t limitBytes() const { return limitBytes_; }
  /// The most that they may use now, which is less while other programs crowd the device.
  size_t budgetBytes() const { return budgetBytes_; }
  void setBudget(size_t bytes) { budgetBytes_ = bytes; }
  bool isCrowded() const { return budgetBytes_ < limitBytes_; }
  size_t usedBytes() const { return usedBytes_; }
  /// What the budget leaves.
  size_t roomBytes() const;
  /// The most that was used since the last call.
  size_t takePeakBytes() { return peakBytes_.exchange(usedBytes_); }

  /// What it has from the system: the memory in use, and spare blocks that are kept because mapping them is slow.
  virtual size_t heldBytes() const = 0;
  /// Gives spare blocks back until it holds about this much, or has none left.
  virtual void trimTo(size_t heldBytes) = 0;
  /// The spare memory that it keeps even when idle, so that a small job never waits for any.
  virtual size_t readyBytes() const { return 0; }
  /// What it holds and what is free besides. Finding out may be slow.
  virtual size_t availableBytes() const = 0;
  /// For tests: takes memory as another program would, until only this much is available. Without a value, frees it.
  virtual void crowd(std::optional<size_t> availableBytes) = 0;

  /// Frees some cached memory, and returns whether there was any.
  std::function<bool()> reclaim = [] { return false; };

 protected:
  Device(const DeviceConfig& config, size_t defaultLimitBytes);

  /// A buffer may outlive the context that allocated it, so it goes back to the device.
  virtual void release(void* data, size_t bytes) noexcept = 0;

 private:
  friend class Buffer;
  friend class Context;

  Options options_;
  int threadCount_;
  size_t limitBytes_;
  std::atomic<size_t> budgetBytes_;
  std::atomic<size_t> usedBytes_ = 0;
  std::atomic<size_t> peakBytes_ = 0;
  std::timed_mutex computeLock_;
};

struct DeviceInfo {
  int index;
  std::string name;
  size_t memoryBytes;
  int processors;
  std::string architecture;
  std::map<std::string, double> limits;
};

/// Whether the tests want the CPU to take a GPU's way where the two differ, in periodograms and in radio imaging.
bool standsInForGpu();

// Each addon links one back end, which defines these.
const char* backendName();
std::map<std::string, std::string> backendVersions();
/// In order of preference.
std::vector<DeviceInfo> listDevices();
std::unique_ptr<Device> openDevice(const DeviceConfig& config);

}  // namespace cunfft
