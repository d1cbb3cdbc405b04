#pragma once

// The instruction sets that the kernels are compiled for; Highway picks among them at run time.
// Include this before any other of Highway's headers.

// Each set costs build time, and the later ones add nothing that the kernels use. Sets of scalable vectors are left
// out because the kernels keep arrays of vectors. Highway numbers its sets from the best down.
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3 | (HWY_NEON - (1LL << 15)) | HWY_RVV)
// A vector must hold a complex number, which Highway's other fallback cannot. The compiler bug that this switch guards
// against is in integer multiplication, which the kernels do not use.
#define HWY_BROKEN_EMU128 0

#include <hwy/targets.h>

#include <string>

namespace cunfft {

struct Simd {
  const char* name;
  int vectorBytes;
};

/// The best set that the processor has and NFFT_SIMD_BITS allows. The first call settles it for every kernel.
const Simd& chosenSimd();
std::string highwayVersion();

}  // namespace cunfft
