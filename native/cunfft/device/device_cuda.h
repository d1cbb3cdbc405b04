#pragma once

#include <mutex>
#include <unordered_set>

#include "cunfft/device/card_cuda.h"
#include "cunfft/device/handles_cuda.h"
#include "cunfft/plan/tuning_cuda.h"

namespace cunfft {

/// Every kernel loops over its blocks' work, so `blocks` is a wish that the caps may cut.
struct LaunchShape {
  int64_t blocks;
  dim3 threads;
  size_t sharedBytes = 0;
  /// Whether the kernel opens with `awaitPredecessor`, so that it may be set up while the one before it finishes.
  bool early = false;
};

/// One GPU, with one stream and one memory pool.
class CudaDevice final : public Device {
 public:
  CudaDevice(const DeviceConfig& config, const Card& card, size_t freeBytes);
  ~CudaDevice() override;

  const Card& card() const { return card_; }
  cudaStream_t stream() const { return stream_.get(); }
  bool usesTensorCores(Precision arithmetic) const { return tensorCores_ && card_.hasTensorCoresFor(arithmetic); }
  Tuning tuning;

  /// The most threads that the caps allow in a one-dimensional block.
  int maxLineThreads() const;
  /// A block of up to `threads` threads in layers of THREAD_DIM_X × THREAD_DIM_Y, within the caps.
  dim3 layeredBlock(int threads) const;

  template <class... Parameters, class... Arguments>
  void launch(const char* name, void (*kernel)(Parameters...), const LaunchShape& shape,
              const Arguments&... arguments) {
    launchWith(name, reinterpret_cast<const void*>(kernel), shape,
               [&](const cudaLaunchConfig_t& config) { return cudaLaunchKernelEx(&config, kernel, arguments...); });
  }

  void clear(void* target, size_t bytes) override;
  void write(void* target, const void* host, size_t bytes) override;
  void read(void* host, const void* source, size_t bytes) override;
  void upload(void* target, size_t bytes, const ChunkTask& fill) override;
  void download(const void* source, size_t bytes, const ChunkTask& drain) override;
  void synchronize() override;

  std::vector<int64_t> gridSizes(int64_t least) const override;
  bool takesRealSamples(const Geometry& geometry) const override;
  Cost estimate(const Geometry& geometry, const Workload& workload) const override;
  double secondsPerTerm() const override;
  std::unique_ptr<Gridder> makeGridder(const Geometry& geometry, const Workload& workload) override;
  std::unique_ptr<Fourier> makeFourier(const Geometry& geometry) override;

 private:
  /// A host thread's pinned chunk, with the event that marks the end of its last copy.
  struct Staging {
    PinnedMemory memory;
    Event copied;
    double hostMilliseconds = 0;
  };
  struct Interval {
    Step step;
    Event start;
    Event end;
  };

  void* acquire(size_t bytes) override;
  void release(void* data, size_t bytes) noexcept override;
  void measure(Step step, const Work& work) override;

  void select() const;
  Event recordEvent();
  void launchWith(const char* name, const void* kernel, const LaunchShape& shape,
                  const std::function<cudaError_t(const cudaLaunchConfig_t&)>& start);
  void transfer(Step hostStep, size_t bytes, const std::function<void(Staging&, size_t, size_t)>& moveChunk);
  void enqueueCopy(Step step, Staging& staging, void* target, const void* source, size_t bytes);

  Card card_;
  bool tensorCores_;
  Stream stream_;
  MemoryPool pool_;
  std::vector<Staging> staging_;
  /// Orders the host threads' copies on the stream.
  std::mutex copyMutex_;
  std::vector<Interval> intervals_;
  std::vector<Event> spareEvents_;
  std::unordered_set<const void*> sharedMemoryRaised_;
};

}  // namespace cunfft
