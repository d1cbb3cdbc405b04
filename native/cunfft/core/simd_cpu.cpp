#include "cunfft/core/simd_cpu.h"

#include <cstdlib>

#include "cunfft/core/error.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cunfft/core/simd_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace cunfft::HWY_NAMESPACE {
namespace {

Simd describe() { return {hwy::TargetName(HWY_TARGET), HWY_MAX_BYTES}; }

}  // namespace
}  // namespace cunfft::HWY_NAMESPACE

#if HWY_ONCE
namespace cunfft {
namespace {

HWY_EXPORT(describe);

void applyCap() {
  const char* setting = std::getenv("NFFT_SIMD_BITS");
  const std::string bits = setting ? setting : "";
  if (bits.empty() || bits == "512") return;
  if (bits != "128" && bits != "256") {
    throw Error(code::invalidInput, text("NFFT_SIMD_BITS: expected 128, 256 or 512, got '", bits, "'"));
  }
  hwy::DisableTargets(bits == "256" ? HWY_AVX3 : HWY_AVX3 | HWY_AVX2);
}

}  // namespace

const Simd& chosenSimd() {
  static const Simd simd = (applyCap(), HWY_DYNAMIC_DISPATCH(describe)());
  return simd;
}

std::string highwayVersion() { return text(HWY_MAJOR, '.', HWY_MINOR, '.', HWY_PATCH); }

}  // namespace cunfft
#endif
