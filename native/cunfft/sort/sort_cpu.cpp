// A counting sort. Each thread counts its share of the nodes by bin, and then moves them to slots of its own. Nodes
// are placed in both passes: that is cheaper than carrying the places through memory.

#include "cunfft/sort/sort_cpu.h"

#include <algorithm>
#include <cstring>

#include "cunfft/device/parallel_cpu.h"
#include "cunfft/plan/cost_cpu.h"
#include "cunfft/plan/tuning_cpu.h"
#include "cunfft/sort/place_cpu.h"

namespace cunfft {
namespace {

constexpr int prefetchSlots = 24;

int64_t sortParts(const Tiling& tiling, int64_t nodes, int threads) {
  const int64_t worthwhile = std::min<int64_t>(threads, taskCount(sortSeconds(tiling, nodes) / 2, threads));
  return std::clamp<int64_t>(nodes / tiling.binCount(), 1, worthwhile);
}

/// Each part's counters have cache lines of their own.
int64_t counterPitch(const Tiling& tiling) {
  return roundUp(tiling.binCount(), tuning::cacheLineBytes / sizeof(uint32_t));
}

template <class Real, int Dims>
void moveNodes(const Placement& placement, Range range, uint32_t* cursors, std::byte* sorted) {
  auto* records = reinterpret_cast<NodeRecord<Real, Dims>*>(sorted);
  uint32_t slots[Placement::capacity];
  for (int64_t ahead = 0; ahead < range.count + prefetchSlots; ++ahead) {
    if (ahead < range.count) {
      slots[ahead] = cursors[placement.bins[ahead]]++;
      __builtin_prefetch(&records[slots[ahead]].offsets[Dims - 1], 1);
    }
    const int64_t node = ahead - prefetchSlots;
    if (node < 0) continue;
    auto& record = records[slots[node]];
    record.index = static_cast<uint32_t>(range.first + node);
    record.place = placement.places[node];
    for (int axis = 0; axis < Dims; ++axis) record.offsets[axis] = static_cast<Real>(placement.offsets[axis][node]);
  }
}

/// Turns each part's counts into its first slot in each bin.
std::vector<TileNodes> assignSlots(const Tiling& tiling, uint32_t* counters, int64_t parts) {
  std::vector<TileNodes> tiles;
  const int64_t pitch = counterPitch(tiling);
  const int64_t bins = volume(tiling.bins);
  uint32_t slot = 0;
  for (int64_t tile = 0; tile < volume(tiling.tiles); ++tile) {
    const uint32_t first = slot;
    for (int64_t bin = tile * bins; bin < (tile + 1) * bins; ++bin) {
      for (int64_t part = 0; part < parts; ++part) slot += std::exchange(counters[part * pitch + bin], slot);
    }
    if (slot > first) tiles.push_back({tile, {first, slot - first}});
  }
  return tiles;
}

}  // namespace

size_t sortedBytes(const Tiling& tiling, int64_t nodes) {
  return (nodes + tuning::prefetchNodes) * recordBytes(tiling);
}

size_t sortScratchBytes(const Tiling& tiling, int64_t nodes, int threads) {
  return sortParts(tiling, nodes, threads) * counterPitch(tiling) * sizeof(uint32_t);
}

std::vector<TileNodes> sortNodes(Device& device, const NodeView& nodes, const Tiling& tiling, std::byte* records) {
  const int64_t parts = sortParts(tiling, nodes.count, device.threads().size());
  const Buffer counters = device.allocate(sortScratchBytes(tiling, nodes.count, device.threads().size()));
  const auto forEachPlacement = [&](const auto& use) {
    device.threads().run(parts, [&](int64_t part, int /*thread*/) {
      const Range share = shareOf(nodes.count, part, parts);
      Placement placement;
      for (int64_t done = 0; done < share.count; done += Placement::capacity) {
        device.checkCanceled();
        const Range range{share.first + done, std::min<int64_t>(Placement::capacity, share.count - done)};
        placeNodes(nodes, tiling, range, placement);
        use(placement, range, counters.data<uint32_t>() + part * counterPitch(tiling));
      }
    });
  };

  device.clear(counters.data(), counters.bytes());
  forEachPlacement([](const Placement& placement, Range range, uint32_t* counts) {
    for (int64_t node = 0; node < range.count; ++node) ++counts[placement.bins[node]];
  });
  std::vector<TileNodes> tiles = assignSlots(tiling, counters.data<uint32_t>(), parts);
  const auto move = withReal(tiling.arithmetic, [&]<class Real>(Real) {
    return +std::array{moveNodes<Real, 1>, moveNodes<Real, 2>, moveNodes<Real, 3>}[tiling.dims - 1];
  });
  forEachPlacement(
      [&](const Placement& placement, Range range, uint32_t* cursors) { move(placement, range, cursors, records); });
  std::memset(records + nodes.count * recordBytes(tiling), 0, sortedBytes(tiling, 0));
  return tiles;
}

}  // namespace cunfft
