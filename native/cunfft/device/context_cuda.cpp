#include <algorithm>

#include "cunfft/device/context_cuda.h"

namespace cunfft {
namespace {

/// What a block may use without asking.
constexpr size_t defaultSharedBytes = 48 << 10;
/// Long loops resolve their timers now and then, so that events do not pile up.
constexpr size_t maxOpenIntervals = 4096;

}  // namespace

void* CudaContext::acquire(size_t bytes) {
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, gpu.pool_.get(), currentStream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocating memory");
  // These bytes are NaN in both precisions, so that a read of unwritten memory shows.
  if (gpu.options().debug) check(cudaMemsetAsync(data, 0xFF, bytes, currentStream()), "poisoning memory");
  if (!computing()) check(cudaStreamSynchronize(currentStream()), "allocating memory");
  return data;
}

void CudaContext::clear(void* target, size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(target, 0, bytes, stream()), "clearing memory");
}

void CudaContext::synchronize() {
  // Every job starts with this call, on the thread that will run it.
  gpu.select();
  check(cudaStreamSynchronize(currentStream()), "waiting for the GPU");
  for (auto& interval : std::exchange(intervals_, {})) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, interval.start.get(), interval.end.get()), "reading a timer");
    noteTime(interval.step, milliseconds);
    spareEvents_.push_back(std::move(interval.start));
    spareEvents_.push_back(std::move(interval.end));
  }
}

Event CudaContext::recordEvent() {
  if (spareEvents_.empty()) spareEvents_.push_back(makeEvent());
  Event event = std::move(spareEvents_.back());
  spareEvents_.pop_back();
  check(cudaEventRecord(event.get(), currentStream()), "starting a timer");
  return event;
}

void CudaContext::measure(Step step, const Work& work) {
  if (intervals_.size() >= maxOpenIntervals) synchronize();
  Event start = recordEvent();
  work();
  intervals_.push_back({step, std::move(start), recordEvent()});
}

void CudaContext::launchWith(const char* name, const void* kernel, const LaunchShape& shape,
                             const std::function<cudaError_t(const cudaLaunchConfig_t&)>& start) {
  if (shape.blocks == 0) return;
  int64_t left = shape.blocks;
  const auto take = [&](int axis) {
    const int64_t layers = ceilDiv(left, std::min(gpu.options().maxGridDim[axis], gpu.card_.maxGridDim[axis]));
    return static_cast<unsigned>(ceilDiv(std::exchange(left, layers), layers));
  };
  cudaLaunchConfig_t config{};
  config.gridDim = {take(0), take(1), take(2)};
  config.blockDim = shape.threads;
  config.dynamicSmemBytes = shape.sharedBytes;
  config.stream = stream();
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &early;
  config.numAttrs = shape.early && gpu.card_.capability >= 90 ? 1 : 0;
  if (shape.sharedBytes > defaultSharedBytes && gpu.sharedMemoryRaised_.insert(kernel).second) {
    const auto most = static_cast<int>(gpu.card_.sharedBytesPerBlock);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most), name);
  }

  const bool debug = gpu.options().debug;
  if (debug) check(cudaStreamSynchronize(stream()), "waiting for the GPU");
  const Stopwatch stopwatch;
  check(start(config), name);
  if (debug) check(cudaStreamSynchronize(stream()), name);
  if (gpu.options().printConfig) {
    const auto sizes = [](dim3 size) { return std::array{size.x, size.y, size.z}; };
    noteLaunch(
        {name, sizes(config.gridDim), sizes(shape.threads), shape.sharedBytes, debug ? stopwatch.milliseconds() : 0});
  }
}

}  // namespace cunfft
