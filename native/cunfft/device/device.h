#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cunfft/device/options.h"

namespace cunfft {

class Context;

/// A processor and its memory, which all of its jobs share. Work on it goes through a `Context`.
class Device {
 public:
  virtual ~Device() = default;

  /// For a thread that will run jobs on this device, one at a time.
  virtual std::unique_ptr<Context> makeContext() = 0;

  const Options& options() const { return options_; }
  /// Host threads of each context.
  int threadCount() const { return threadCount_; }
  size_t budgetBytes() const { return budgetBytes_; }
  size_t usedBytes() const { return usedBytes_; }
  /// The seconds that the exact sum takes for one pair of a node and a mode.
  virtual double secondsPerTerm() const = 0;

  /// Frees some cached memory, and returns whether there was any.
  std::function<bool()> reclaim = [] { return false; };

 protected:
  Device(const DeviceConfig& config, size_t defaultBudgetBytes);

  /// A buffer may outlive the context that allocated it, so it goes back to the device.
  virtual void release(void* data, size_t bytes) noexcept = 0;

 private:
  friend class Buffer;
  friend class Context;

  Options options_;
  int threadCount_;
  size_t budgetBytes_;
  std::atomic<size_t> usedBytes_ = 0;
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

// Each addon links one back end, which defines these.
const char* backendName();
std::map<std::string, std::string> backendVersions();
/// In order of preference.
std::vector<DeviceInfo> listDevices();
std::unique_ptr<Device> openDevice(const DeviceConfig& config);

}  // namespace cunfft
