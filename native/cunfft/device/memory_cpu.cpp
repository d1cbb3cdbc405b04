#include "cunfft/device/memory_cpu.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "cunfft/core/tuning_cpu.h"

namespace cunfft {
namespace {

using tuning::cacheLineBytes;

constexpr size_t smallestMappedBytes = size_t{64} << 10;
constexpr size_t hugePageBytes = size_t{2} << 20;
constexpr size_t maxSpareBlocks = 32;

/// Sixteen sizes to an octave, so that jobs of about the same size share blocks.
size_t mappedBytes(size_t bytes) {
  const size_t unit = std::bit_floor(bytes) / 16;
  return roundUp(bytes, bytes > 4 * hugePageBytes ? std::max(unit, hugePageBytes) : unit);
}

void* mapBlock(size_t bytes) {
  const size_t slack = bytes >= hugePageBytes ? hugePageBytes : 0;
  void* mapped = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t lead = roundUp(address, hugePageBytes) - address;
  auto* block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + bytes, slack - lead);
  madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace

void* BlockPool::acquire(size_t bytes, size_t roomBytes) {
  if (bytes < smallestMappedBytes) return std::aligned_alloc(cacheLineBytes, roundUp(bytes, cacheLineBytes));
  bytes = mappedBytes(bytes);
  const std::lock_guard lock(mutex_);
  const auto latest = std::ranges::find(spares_.rbegin(), spares_.rend(), bytes, &Block::bytes);
  if (latest != spares_.rend()) {
    void* data = latest->data;
    spares_.erase(std::next(latest).base());
    spareBytes_ -= bytes;
    return data;
  }
  trimTo(roomBytes);
  if (void* data = mapBlock(bytes)) return data;
  trimTo(0);
  return mapBlock(bytes);
}

void BlockPool::release(void* data, size_t bytes) noexcept {
  if (bytes < smallestMappedBytes) return std::free(data);
  bytes = mappedBytes(bytes);
  if (bytes > spareLimitBytes_) {
    munmap(data, bytes);
    return;
  }
  const std::lock_guard lock(mutex_);
  spares_.push_back({data, bytes});
  spareBytes_ += bytes;
  trimTo(spareLimitBytes_);
}

void BlockPool::releaseSpares() {
  const std::lock_guard lock(mutex_);
  trimTo(0);
}

void BlockPool::trimTo(size_t bytes) noexcept {
  while (spareBytes_ > bytes || spares_.size() > maxSpareBlocks) {
    munmap(spares_.front().data, spares_.front().bytes);
    spareBytes_ -= spares_.front().bytes;
    spares_.pop_front();
  }
}

}  // namespace cunfft
