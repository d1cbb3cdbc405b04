#include "cunfft/device/card_cuda.h"

#include <cufft.h>

#include <algorithm>

#include "build_options.h"
#include "cunfft/device/handles_cuda.h"

namespace cunfft {

Card describeCard(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
  const auto attribute = [index](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, index), "reading the GPU's properties");
    return value;
  };
  const int capability = 10 * properties.major + properties.minor;
  Card card{
      .info = {index,
               properties.name,
               properties.totalGlobalMem,
               properties.multiProcessorCount,
               text("sm_", capability),
               {}},
      .capability = capability,
      .maxThreads = properties.maxThreadsPerBlock,
      .maxBlockDim = std::to_array(properties.maxThreadsDim),
      .maxGridDim = std::to_array(properties.maxGridSize),
      .sharedBytesPerBlock = properties.sharedMemPerBlockOptin,
      .cacheBytes = static_cast<size_t>(properties.l2CacheSize),
      // Clocks are in kHz, and memory moves its bus's width twice a cycle.
      .bytesPerSecond = 2e3 * attribute(cudaDevAttrMemoryClockRate) * properties.memoryBusWidth / 8,
      .cyclesPerSecond = 1e3 * attribute(cudaDevAttrClockRate) * properties.multiProcessorCount,
      .doubleSlowdown = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio),
  };
  auto& limits = card.info.limits;
  limits["maxThreadsPerBlock"] = card.maxThreads;
  limits["sharedBytesPerBlock"] = static_cast<double>(card.sharedBytesPerBlock);
  limits["bytesPerSecond"] = card.bytesPerSecond;
  for (int axis = 0; axis < 3; ++axis) {
    limits[text("maxBlockDim", "XYZ"[axis])] = card.maxBlockDim[axis];
    limits[text("maxGridDim", "XYZ"[axis])] = card.maxGridDim[axis];
  }
  return card;
}

const char* backendName() { return "cuda"; }

std::map<std::string, std::string> backendVersions() {
  const auto dotted = [](int version) { return text(version / 1000, '.', version % 1000 / 10); };
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "asking for the driver's version");
  int cufft = 0;
  cufftGetVersion(&cufft);
  return {{"toolkit", dotted(CUDART_VERSION)},
          {"driver", driver == 0 ? "none" : dotted(driver)},
          {"cufft", text(cufft / 1000, '.', cufft % 1000 / 100, '.', cufft % 100)},
          {"architectures", NFFT_CUDA_ARCHITECTURES}};
}

std::vector<DeviceInfo> listDevices() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for GPUs");
  std::vector<Card> cards;
  for (int index = 0; index < count; ++index) cards.push_back(describeCard(index));
  // Most transforms are bound by memory bandwidth.
  std::ranges::stable_sort(cards, std::greater{}, &Card::bytesPerSecond);
  std::vector<DeviceInfo> devices;
  for (const Card& card : cards) devices.push_back(card.info);
  return devices;
}

}  // namespace cunfft
