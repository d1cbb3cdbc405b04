#pragma once

// For *_portable.cpp files: element-wise work that is written once and runs on either back end.
//
//   forEach(context, "scale", count, [=] CUNFFT_PORTABLE(int64_t index) { values[index] *= factor; });

#include <algorithm>

#include "cunfft/device/context.h"

#ifdef __CUDACC__
#include "cunfft/device/context_cuda.h"
#include "cunfft/device/intrinsics_cuda.cuh"
#endif

namespace cunfft {

#ifdef __CUDACC__

template <class Body>
__global__ void forEachKernel(int64_t count, Body body) {
  const int64_t stride = blockCount() * blockDim.x;
  for (int64_t index = blockIndex() * blockDim.x + threadIdx.x; index < count; index += stride) body(index);
}

template <class Body>
void forEach(Context& context, const char* name, int64_t count, const Body& body, int64_t /*grain*/ = 0) {
  auto& cuda = CudaContext::of(context);
  const int threads = std::min(cuda.gpu.maxLineThreads(), 256);
  cuda.launch(name, forEachKernel<Body>, {ceilDiv(count, threads), dim3(threads)}, count, body);
}

#else

/// `grain` is how many indices are worth handing to a CPU thread.
template <class Body>
void forEach(Context& context, const char* /*name*/, int64_t count, const Body& body, int64_t grain = 16384) {
  context.startComputing();
  context.threads().run(ceilDiv(count, grain), [&](int64_t piece, int /*thread*/) {
    const int64_t end = std::min(count, (piece + 1) * grain);
    for (int64_t index = piece * grain; index < end; ++index) body(index);
  });
}

#endif

/// Adds to a number that other indices add to as well, and returns what it held.
template <class Number>
CUNFFT_PORTABLE Number addAtomically(Number* total, Number part) {
#ifdef __CUDA_ARCH__
  return atomicAdd(total, part);
#else
  return std::atomic_ref(*total).fetch_add(part, std::memory_order_relaxed);
#endif
}

}  // namespace cunfft
