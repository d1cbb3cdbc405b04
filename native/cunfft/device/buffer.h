#pragma once

#include <cstddef>
#include <utility>

namespace cunfft {

class Device;

/// Owns a block of a device's memory. It may be dropped while work that uses it is still queued.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  template <class Element = std::byte>
  Element* data() const {
    return static_cast<Element*>(data_);
  }
  size_t bytes() const { return bytes_; }

 private:
  friend class Context;
  Buffer(Device* device, void* data, size_t bytes) : device_(device), data_(data), bytes_(bytes) {}

  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
  }

  Device* device_ = nullptr;
  void* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace cunfft
