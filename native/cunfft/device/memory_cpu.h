#pragma once

#include <cstddef>
#include <deque>
#include <mutex>

namespace cunfft {

/// Host memory, aligned to cache lines. Big blocks come straight from the kernel, on huge pages where it has them.
/// The latest ones given back are kept, because faulting a grid in takes about as long as its FFT.
class BlockPool {
 public:
  explicit BlockPool(size_t spareLimitBytes) : spareLimitBytes_(spareLimitBytes) {}
  ~BlockPool() { trimTo(0); }

  /// Returns null when the memory is not there. Spare blocks past `roomBytes` are freed before a new one is made.
  void* acquire(size_t bytes, size_t roomBytes);
  void release(void* data, size_t bytes) noexcept;
  void releaseSpares();

 private:
  struct Block {
    void* data;
    size_t bytes;
  };

  void trimTo(size_t bytes) noexcept;

  const size_t spareLimitBytes_;
  std::mutex mutex_;
  /// Oldest first.
  std::deque<Block> spares_;
  size_t spareBytes_ = 0;
};

}  // namespace cunfft
