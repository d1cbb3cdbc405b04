#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cunfft/device/buffer.h"
#include "cunfft/device/options.h"
#include "cunfft/device/seat.h"
#include "cunfft/plan/stages.h"

namespace cunfft {

/// A back end. Work runs in call order, on a GPU after the call has returned. Each thread that uses it has a seat.
/// Seats take turns to compute, so that their timings are their own, and transfer without a turn.
class Device {
 public:
  using Work = std::function<void()>;
  /// Handles one chunk of a transfer in host memory. Chunks are multiples of 16 bytes, and run on several threads.
  using ChunkTask = std::function<void(std::byte* chunk, size_t offset, size_t bytes)>;

  virtual ~Device() = default;

  const Options& options() const { return options_; }
  ThreadPool& threads() { return Seat::current->threads; }

  virtual std::unique_ptr<Seat> makeSeat() { return std::make_unique<Seat>(threadCount_); }
  /// Waits for the seat's turn, unless it has it. Timed steps and all kernels begin with this.
  void startComputing();
  /// Waits for the seat's work, and ends its turn.
  void stopComputing();

  /// Uninitialised memory, aligned to 64 bytes or more. Past the budget it asks `reclaim`, then throws out_of_memory.
  Buffer allocate(size_t bytes);
  size_t budgetBytes() const { return budgetBytes_; }
  size_t usedBytes() const { return usedBytes_; }
  /// Frees some cached memory, and returns whether there was any.
  std::function<bool()> reclaim = [] { return false; };

  virtual void clear(void* target, size_t bytes) = 0;
  /// Small, untimed copies. Each is done with the host's memory when it returns.
  virtual void write(void* target, const void* host, size_t bytes) = 0;
  virtual void read(void* host, const void* source, size_t bytes) = 0;
  /// Bulk transfers, timed as load and copyIn, and as copyOut and store. They end the seat's turn.
  virtual void upload(void* target, size_t bytes, const ChunkTask& fill) = 0;
  virtual void download(const void* source, size_t bytes, const ChunkTask& drain) = 0;
  virtual void synchronize() = 0;

  template <class Element>
  Buffer copyOf(const std::vector<Element>& host) {
    Buffer buffer = allocate(host.size() * sizeof(Element));
    write(buffer.data(), host.data(), buffer.bytes());
    return buffer;
  }

  /// The grid sizes that this back end's FFT likes, from `least` up: the smallest first, and any worth a comparison.
  virtual std::vector<int64_t> gridSizes(int64_t least) const = 0;
  /// Whether it has kernels for this geometry with `realSamples` set.
  virtual bool takesRealSamples(const Geometry& /*geometry*/) const { return false; }
  /// C order without gaps, unless the back end says otherwise.
  virtual GridStrides stridesOf(const Geometry& geometry) const {
    const int64_t cells = volume(geometry.grid);
    return {1, cells, cells, cells, cells};
  }
  virtual Cost estimate(const Geometry& geometry, const Workload& workload) const = 0;
  /// The seconds that the exact sum takes for one pair of a node and a mode.
  virtual double secondsPerTerm() const = 0;
  virtual std::unique_ptr<Gridder> makeGridder(const Geometry& geometry, const Workload& workload) = 0;
  virtual std::unique_ptr<Fourier> makeFourier(const Geometry& geometry) = 0;

  /// Adds the device's time for `work` to `step`. Calls do not nest.
  void time(Step step, const Work& work);
  /// The same for work on the host.
  void timeOnHost(Step step, const Work& work);
  /// Runs `work` and leaves the job's record as it was.
  void unrecorded(const Work& work);
  /// Ends the seat's turn, and returns what the device noted since the last call.
  JobRecord takeRecord();

  /// Long loops call this. It also shows that the job has not hung, and is `share` of the way through its step.
  void checkCanceled(double share = 0) const;

 protected:
  Device(const DeviceConfig& config, size_t defaultBudgetBytes);

  /// Returns null when the memory is not there.
  virtual void* acquire(size_t bytes) = 0;
  virtual void release(void* data, size_t bytes) noexcept = 0;
  /// Times work that may outlast its call. The time must be noted by the next `synchronize`.
  virtual void measure(Step step, const Work& work) { timeOnHost(step, work); }
  void measureIfTiming(Step step, const Work& work) { timing() ? measure(step, work) : work(); }

  int threadCount() const { return threadCount_; }
  bool timing() const { return options_.measuredTimes && Seat::current->recording; }
  void noteTime(Step step, double milliseconds);
  void noteLaunch(const Launch& launch);

 private:
  friend class Buffer;

  Options options_;
  int threadCount_;
  size_t budgetBytes_;
  std::atomic<size_t> usedBytes_ = 0;
  std::timed_mutex turn_;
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
