#pragma once

#include "cunfft/core/tuning_cpu.h"

namespace cunfft {

/// Asks for memory that will be needed soon. It need not exist.
[[gnu::always_inline]] inline void prefetchBytes(const void* data, int64_t bytes) {
  for (int64_t offset = 0; offset < bytes; offset += tuning::cacheLineBytes) {
    __builtin_prefetch(static_cast<const std::byte*>(data) + offset, 0, 2);
  }
}

}  // namespace cunfft
