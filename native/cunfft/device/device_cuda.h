#pragma once

#include <unordered_set>

#include "cunfft/device/card_cuda.h"
#include "cunfft/device/seat_cuda.h"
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

/// One GPU, with one stream for its kernels and one memory pool.
class CudaDevice final : public Device {
 public:
  CudaDevice(const DeviceConfig& config, const Card& card, size_t freeBytes);
  ~CudaDevice() override;

  const Card& card() const { return card_; }
  /// Waits for the seat's turn.
  cudaStream_t stream() {
    startComputing();
    return stream_.get();
  }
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

  std::unique_ptr<Seat> makeSeat() override;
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
  using Staging = CudaSeat::Staging;

  void* acquire(size_t bytes) override;
  void release(void* data, size_t bytes) noexcept override;
  void measure(Step step, const Work& work) override;

  void select() const;
  /// The kernels' stream in the seat's turn, and else its own.
  cudaStream_t seatStream() const;
  Event recordEvent();
  void launchWith(const char* name, const void* kernel, const LaunchShape& shape,
                  const std::function<cudaError_t(const cudaLaunchConfig_t&)>& start);
  void transfer(Step hostStep, size_t bytes, const std::function<void(Staging&, size_t, size_t)>& moveChunk);
  void enqueueCopy(Step step, Staging& staging, void* target, const void* source, size_t bytes);

  Card card_;
  bool tensorCores_;
  Stream stream_ = makeStream();
  MemoryPool pool_;
  std::unordered_set<const void*> sharedMemoryRaised_;
};

}  // namespace cunfft
