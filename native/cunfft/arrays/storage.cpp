#include <algorithm>

#include "cunfft/arrays/storage.h"
#include "cunfft/core/error.h"

namespace cunfft {
namespace {

class MemoryStorage final : public Storage {
 public:
  MemoryStorage(std::span<std::byte> memory, std::string field) : memory_(memory), field_(std::move(field)) {}

  size_t size() const override { return memory_.size(); }
  const std::byte* map() override { return memory_.data(); }

  void read(void* target, size_t bytes, size_t offset) const override {
    std::ranges::copy(piece(bytes, offset), static_cast<std::byte*>(target));
  }

  void write(const void* source, size_t bytes, size_t offset) const override {
    std::copy_n(static_cast<const std::byte*>(source), bytes, piece(bytes, offset).data());
  }

 private:
  std::span<std::byte> piece(size_t bytes, size_t offset) const {
    if (offset + bytes <= memory_.size()) return memory_.subspan(offset, bytes);
    throw Error(code::invalidInput,
                text(field_, ": expected at least ", offset + bytes, " bytes of memory, got ", memory_.size()), field_);
  }

  std::span<std::byte> memory_;
  std::string field_;
};

}  // namespace

std::unique_ptr<Storage> openStorage(const Location& location, Storage::Access access, std::string field) {
  if (const auto* path = std::get_if<std::string>(&location)) return openFile(*path, access, std::move(field));
  return std::make_unique<MemoryStorage>(std::get<std::span<std::byte>>(location), std::move(field));
}

}  // namespace cunfft
