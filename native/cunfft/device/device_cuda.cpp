#include "cunfft/device/device_cuda.h"

#include <algorithm>

#include "cunfft/device/context_cuda.h"

namespace cunfft {

std::unique_ptr<Device> openDevice(const DeviceConfig& config) {
  check(cudaSetDevice(config.index), "opening the GPU");
  size_t freeBytes = 0;
  size_t totalBytes = 0;
  check(cudaMemGetInfo(&freeBytes, &totalBytes), "opening the GPU");
  return std::make_unique<CudaDevice>(config, describeCard(config.index), freeBytes);
}

CudaDevice::CudaDevice(const DeviceConfig& config, const Card& card, size_t freeBytes)
    : Device(config, freeBytes / 10 * 9), card_(card), tensorCores_(config.tensorCores) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, card.info.index};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  pool_.reset(pool);
  // Mapping memory takes longer than most transforms, so the pool keeps this much between jobs.
  uint64_t kept = budgetBytes() / 2;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "creating a memory pool");
}

CudaDevice::~CudaDevice() {
  cudaSetDevice(card_.info.index);
  cudaStreamSynchronize(kernelStream_.get());
}

std::unique_ptr<Context> CudaDevice::makeContext() {
  select();
  return std::make_unique<CudaContext>(*this);
}

double CudaDevice::secondsPerTerm() const {
  constexpr double doubleOperations = 100;
  return doubleOperations * card_.doubleSlowdown / 128 / card_.cyclesPerSecond * 4;
}

void CudaDevice::select() const { check(cudaSetDevice(card_.info.index), "selecting the GPU"); }

/// On the kernels' stream even without the compute lock, since another context may still be reading a cached plan.
void CudaDevice::release(void* data, size_t /*bytes*/) noexcept { cudaFreeAsync(data, kernelStream_.get()); }

int CudaDevice::maxLineThreads() const {
  const Options& caps = options();
  return std::min({caps.threadDim, caps.maxNumThreads, caps.maxBlockDim[0], card_.maxThreads, card_.maxBlockDim[0]});
}

dim3 CudaDevice::layeredBlock(int threads) const {
  const Options& caps = options();
  const auto cap = [&](int axis, int most) {
    return std::min({most, caps.maxBlockDim[axis], card_.maxBlockDim[axis]});
  };
  const int total = std::min({threads, caps.maxNumThreads, card_.maxThreads});
  const int x = cap(0, std::min(total, caps.threadDimX));
  const int rows = total / x;
  const int mostRows = cap(1, caps.threadDimY);
  const int z = cap(2, static_cast<int>(ceilDiv(rows, mostRows)));
  return dim3(x, std::min(mostRows, rows / z), z);
}

}  // namespace cunfft
