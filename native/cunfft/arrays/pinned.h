#pragma once

#include "cunfft/arrays/block.h"
#include "cunfft/arrays/storage.h"
#include "cunfft/device/context.h"

namespace cunfft {

/// A block's bytes, if they are one large piece of pinned memory, and else nothing. The array starts at `offset`.
/// Such a block is copied in one go, and its values are checked on the device.
inline std::span<std::byte> pinnedBytes(const Context& context, const Location& location, size_t offset,
                                        const Block& block, size_t elementBytes) {
  // The host checks less than this before the device could have answered.
  constexpr size_t leastBytes = 256 << 10;
  const auto* memory = std::get_if<std::span<std::byte>>(&location);
  const size_t bytes = block.size() * elementBytes;
  if (!memory || bytes < leastBytes || (block.rows.count > 1 && block.columns.count != block.rowLength)) return {};
  const size_t start = offset + block.inArray(0) * elementBytes;
  if (start + bytes > memory->size() || !context.isPinned(memory->data())) return {};
  return memory->subspan(start, bytes);
}

}  // namespace cunfft
