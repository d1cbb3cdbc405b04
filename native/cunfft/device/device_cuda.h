#pragma once

#include <unordered_set>

#include "cunfft/core/tuning_cuda.h"
#include "cunfft/core/types.h"
#include "cunfft/device/card_cuda.h"
#include "cunfft/device/handles_cuda.h"

namespace cunfft {

/// One GPU, with one stream for its kernels and one memory pool.
class CudaDevice final : public Device {
 public:
  CudaDevice(const DeviceConfig& config, const Card& card, size_t freeBytes);
  ~CudaDevice() override;

  static const CudaDevice& of(const Device& device) { return static_cast<const CudaDevice&>(device); }

  std::unique_ptr<Context> makeContext() override;
  double secondsPerTerm() const override;

  const Card& card() const { return card_; }
  bool usesTensorCores(Precision arithmetic) const { return tensorCores_ && card_.hasTensorCoresFor(arithmetic); }
  Tuning tuning;

  /// The most threads that the caps allow in a one-dimensional block.
  int maxLineThreads() const;
  /// A block of up to `threads` threads in layers of THREAD_DIM_X × THREAD_DIM_Y, within the caps.
  dim3 layeredBlock(int threads) const;

 private:
  friend class CudaContext;

  void release(void* data, size_t bytes) noexcept override;
  /// Makes this the calling thread's GPU.
  void select() const;

  Card card_;
  bool tensorCores_;
  Stream kernelStream_ = makeStream();
  MemoryPool pool_;
  /// Guarded by the compute lock.
  std::unordered_set<const void*> sharedMemoryRaised_;
};

}  // namespace cunfft
