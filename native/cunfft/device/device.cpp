#include "cunfft/device/device.h"

#include <cstdlib>

#include "cunfft/core/host_limits.h"
#include "cunfft/device/buffer.h"

namespace cunfft {

Buffer::~Buffer() {
  if (data_ != nullptr) device_->release(data_, bytes_);
  if (device_ != nullptr) device_->usedBytes_ -= bytes_;
}

Device::Device(const DeviceConfig& config, size_t defaultLimitBytes)
    : options_(config.options),
      threadCount_(config.threads > 0 ? config.threads : usableCores()),
      limitBytes_(config.memoryBytes > 0 ? config.memoryBytes : defaultLimitBytes),
      budgetBytes_(limitBytes_) {}

size_t Device::roomBytes() const {
  const size_t budget = budgetBytes();
  return budget - std::min(budget, usedBytes());
}

bool standsInForGpu() { return std::getenv("NFFT_TEST_GPU_CODE") != nullptr; }

}  // namespace cunfft
