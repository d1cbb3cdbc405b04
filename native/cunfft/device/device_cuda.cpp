#include "cunfft/device/device_cuda.h"

#include <algorithm>

namespace cunfft {
namespace {

/// What a block may use without asking.
constexpr size_t defaultSharedBytes = 48 << 10;
/// Long loops resolve their timers now and then, so that events do not pile up.
constexpr size_t maxOpenIntervals = 4096;

}  // namespace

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
  cudaStreamSynchronize(stream_.get());
}

std::unique_ptr<Seat> CudaDevice::makeSeat() {
  select();
  return std::make_unique<CudaSeat>(threadCount());
}

cudaStream_t CudaDevice::seatStream() const {
  return (Seat::current->computing ? stream_ : CudaSeat::mine().stream).get();
}

void CudaDevice::select() const { check(cudaSetDevice(card_.info.index), "selecting the GPU"); }

void* CudaDevice::acquire(size_t bytes) {
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, pool_.get(), seatStream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocating memory");
  // These bytes are NaN in both precisions, so that a read of unwritten memory shows.
  if (options().debug) check(cudaMemsetAsync(data, 0xFF, bytes, seatStream()), "poisoning memory");
  if (!Seat::current->computing) check(cudaStreamSynchronize(seatStream()), "allocating memory");
  return data;
}

/// Even out of turn, since another seat's kernels may still be reading a cached plan.
void CudaDevice::release(void* data, size_t /*bytes*/) noexcept { cudaFreeAsync(data, stream_.get()); }

void CudaDevice::clear(void* target, size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(target, 0, bytes, stream()), "clearing memory");
}

void CudaDevice::synchronize() {
  // Every job starts with this call, on the thread that will run it.
  select();
  check(cudaStreamSynchronize(seatStream()), "waiting for the GPU");
  CudaSeat& seat = CudaSeat::mine();
  for (auto& interval : std::exchange(seat.intervals, {})) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, interval.start.get(), interval.end.get()), "reading a timer");
    noteTime(interval.step, milliseconds);
    seat.spareEvents.push_back(std::move(interval.start));
    seat.spareEvents.push_back(std::move(interval.end));
  }
}

Event CudaDevice::recordEvent() {
  std::vector<Event>& spare = CudaSeat::mine().spareEvents;
  if (spare.empty()) spare.push_back(makeEvent());
  Event event = std::move(spare.back());
  spare.pop_back();
  check(cudaEventRecord(event.get(), seatStream()), "starting a timer");
  return event;
}

void CudaDevice::measure(Step step, const Work& work) {
  auto& intervals = CudaSeat::mine().intervals;
  if (intervals.size() >= maxOpenIntervals) synchronize();
  Event start = recordEvent();
  work();
  intervals.push_back({step, std::move(start), recordEvent()});
}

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

void CudaDevice::launchWith(const char* name, const void* kernel, const LaunchShape& shape,
                            const std::function<cudaError_t(const cudaLaunchConfig_t&)>& start) {
  if (shape.blocks == 0) return;
  int64_t left = shape.blocks;
  const auto take = [&](int axis) {
    const int64_t layers = ceilDiv(left, std::min(options().maxGridDim[axis], card_.maxGridDim[axis]));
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
  config.numAttrs = shape.early && card_.capability >= 90 ? 1 : 0;
  if (shape.sharedBytes > defaultSharedBytes && sharedMemoryRaised_.insert(kernel).second) {
    const auto most = static_cast<int>(card_.sharedBytesPerBlock);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most), name);
  }

  const bool debug = options().debug;
  if (debug) check(cudaStreamSynchronize(stream()), "waiting for the GPU");
  const Stopwatch stopwatch;
  check(start(config), name);
  if (debug) check(cudaStreamSynchronize(stream()), name);
  if (options().printConfig) {
    const auto sizes = [](dim3 size) { return std::array{size.x, size.y, size.z}; };
    noteLaunch(
        {name, sizes(config.gridDim), sizes(shape.threads), shape.sharedBytes, debug ? stopwatch.milliseconds() : 0});
  }
}

}  // namespace cunfft
