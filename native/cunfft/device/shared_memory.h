#pragma once

#include <memory>
#include <span>
#include <string>

#include "cunfft/core/descriptor.h"

namespace cunfft {

/// Zeroed host memory in a file that has no path and cannot change its size, for a call's arrays.
///
/// Pinning and freeing take tens of milliseconds and may wait for the GPU, so they go to a thread in the background.
class SharedMemory : public std::enable_shared_from_this<SharedMemory> {
 public:
  /// Throws call_refused if the system will not give it.
  SharedMemory(const std::string& name, size_t bytes);
  ~SharedMemory();

  std::byte* data() const { return memory_.data(); }
  int descriptor() const { return file_.get(); }

  /// Only the first call does anything.
  void pin(int device);
  /// Gives up the pages. The addresses stay valid while this object lives, so that a stale pointer harms nothing.
  void close();

 private:
  Descriptor file_;
  std::span<std::byte> memory_;
  /// Negative until `pin` is called.
  int device_ = -1;
};

// Each back end defines these. Memory that cannot be pinned stays as it is, and its transfers are staged.
void pinHostMemory(int device, std::span<std::byte> memory) noexcept;
void unpinHostMemory(int device, std::span<std::byte> memory) noexcept;

}  // namespace cunfft
