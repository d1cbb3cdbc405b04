// Two counting sorts. In the first, each thread counts its share of the nodes by tile, and then moves them to slots of
// its own. It places the nodes in both passes: that is cheaper than carrying the places through memory. The second
// orders a tile's nodes by pencil, and along each pencil, within the cache.

#include "cunfft/sort/sort_cpu.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>

#include "cunfft/core/prefetch_cpu.h"
#include "cunfft/core/tuning_cpu.h"
#include "cunfft/device/parallel_cpu.h"
#include "cunfft/sort/place_cpu.h"

namespace cunfft {
namespace {

constexpr int prefetchSlots = 24;

int64_t sortParts(const Tiling& tiling, int64_t nodes, int threads) {
  const int64_t worthwhile = std::min<int64_t>(threads, taskCount(sortSeconds(tiling, nodes) / 2, threads));
  return std::clamp<int64_t>(nodes / volume(tiling.tiles), 1, worthwhile);
}

/// Each part's counters have cache lines of their own.
int64_t counterPitch(const Tiling& tiling) {
  return roundUp(volume(tiling.tiles), tuning::cacheLineBytes / sizeof(uint32_t));
}

void prefetchCoordinates(const NodeView& nodes, Range range) {
  const size_t rowBytes = nodes.rowLength * realBytes(nodes.precision);
  prefetchBytes(static_cast<const std::byte*>(nodes.values) + range.first * rowBytes, range.count * rowBytes);
}

template <class Real, int Dims>
void moveNodes(const Placement& placement, Range range, uint32_t* cursors, std::byte* sorted) {
  auto* records = reinterpret_cast<NodeRecord<Real, Dims>*>(sorted);
  uint32_t slots[Placement::capacity];
  for (int64_t ahead = 0; ahead < range.count + prefetchSlots; ++ahead) {
    if (ahead < range.count) {
      slots[ahead] = cursors[placement.tiles[ahead]]++;
      __builtin_prefetch(&records[slots[ahead]].offsets[Dims - 1], 1);
    }
    const int64_t node = ahead - prefetchSlots;
    if (node < 0) continue;
    auto& record = records[slots[node]];
    record.index = static_cast<uint32_t>(range.first + node);
    record.place = std::bit_cast<Place>(placement.places[node]);
    for (int axis = 0; axis < Dims; ++axis) record.offsets[axis] = static_cast<Real>(placement.offsets[axis][node]);
  }
}

/// Turns each part's counts into its first slot in each tile.
std::vector<TileNodes> assignSlots(const Tiling& tiling, uint32_t* counters, int64_t parts) {
  std::vector<TileNodes> tiles;
  const int64_t pitch = counterPitch(tiling);
  uint32_t slot = 0;
  for (int64_t tile = 0; tile < volume(tiling.tiles); ++tile) {
    const uint32_t first = slot;
    for (int64_t part = 0; part < parts; ++part) slot += std::exchange(counters[part * pitch + tile], slot);
    if (slot > first) tiles.push_back({tile, {first, slot - first}});
  }
  return tiles;
}

template <class Real, int Dims>
void sortByPencil(const Tiling& tiling, std::span<const Range> runs, std::byte* sorted, std::byte* scratch) {
  auto* unsorted = reinterpret_cast<NodeRecord<Real, Dims>*>(scratch);
  const int vectorShift = std::countr_zero<unsigned>(tiling.cover.vectorCells);
  const auto vectors = static_cast<uint32_t>(tiling.tileCells[cellAxis] >> vectorShift);
  const auto length = static_cast<uint32_t>(tiling.tileCells[maxDims - Dims]);
  const auto key = [=](Place place) {
    return ((Dims == 3 ? place.row * vectors : 0) + (place.cell >> vectorShift)) * length + place.along<Dims>();
  };
  std::vector<uint32_t> cursors(volume(tiling.tileCells) >> vectorShift);
  for (const Range run : runs) {
    auto* records = reinterpret_cast<NodeRecord<Real, Dims>*>(sorted) + run.first;
    std::ranges::fill(cursors, 0);
    for (int64_t node = 0; node < run.count; ++node) ++cursors[key((unsorted[node] = records[node]).place)];
    std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), 0U);
    for (int64_t node = 0; node < run.count; ++node) records[cursors[key(unsorted[node].place)]++] = unsorted[node];
  }
}

void sortWithinTiles(Context& context, const Tiling& tiling, const std::vector<TileNodes>& tiles, std::byte* records) {
  std::vector<Range> runs;
  for (const auto& [tile, nodes] : tiles) {
    const int64_t count = ceilDiv(nodes.count, tuning::pencilSortNodes);
    for (int64_t run = 0; run < count; ++run) runs.push_back(shareOf(nodes, run, count));
  }
  const auto sort = withReal(tiling.arithmetic, [&]<class Real>(Real) {
    return tiling.dims == 2 ? +sortByPencil<Real, 2> : +sortByPencil<Real, 3>;
  });
  const double seconds = sortSeconds(tiling, runs.back().first + runs.back().count) / 3;
  runInRanges(context, std::ssize(runs), seconds, tuning::pencilSortNodes * recordBytes(tiling),
              [&](Range share, std::byte* scratch) {
                sort(tiling, std::span(runs).subspan(share.first, share.count), records, scratch);
              });
}

}  // namespace

size_t sortedBytes(const Tiling& tiling, int64_t nodes) {
  return (nodes + 2 * tuning::prefetchNodes) * recordBytes(tiling);
}

size_t sortScratchBytes(const Tiling& tiling, int64_t nodes, int threads) {
  return sortParts(tiling, nodes, threads) * counterPitch(tiling) * sizeof(uint32_t);
}

std::vector<TileNodes> sortNodes(Context& context, const NodeView& nodes, const Tiling& tiling, std::byte* records) {
  const int64_t parts = sortParts(tiling, nodes.count, context.threads().size());
  const Buffer counters = context.allocate(sortScratchBytes(tiling, nodes.count, context.threads().size()));
  const auto forEachPlacement = [&](const auto& use) {
    context.threads().run(parts, [&](int64_t part, int /*thread*/) {
      const Range share = shareOf({0, nodes.count}, part, parts);
      Placement placement;
      for (int64_t done = 0; done < share.count; done += Placement::capacity) {
        context.checkCanceled();
        const Range range{share.first + done, std::min<int64_t>(Placement::capacity, share.count - done)};
        placeNodes(nodes, tiling, range, placement);
        prefetchCoordinates(nodes, {range.first + range.count, range.count});
        use(placement, range, counters.data<uint32_t>() + part * counterPitch(tiling));
      }
    });
  };

  context.clear(counters.data(), counters.bytes());
  forEachPlacement([](const Placement& placement, Range range, uint32_t* counts) {
    for (int64_t node = 0; node < range.count; ++node) ++counts[placement.tiles[node]];
  });
  std::vector<TileNodes> tiles = assignSlots(tiling, counters.data<uint32_t>(), parts);
  const auto move = withReal(tiling.arithmetic, [&]<class Real>(Real) {
    return +std::array{moveNodes<Real, 1>, moveNodes<Real, 2>, moveNodes<Real, 3>}[tiling.dims - 1];
  });
  forEachPlacement(
      [&](const Placement& placement, Range range, uint32_t* cursors) { move(placement, range, cursors, records); });
  if (tiling.sortsPencils()) sortWithinTiles(context, tiling, tiles, records);
  std::memset(records + nodes.count * recordBytes(tiling), 0, sortedBytes(tiling, 0));
  return tiles;
}

double sortSeconds(const Tiling& tiling, int64_t nodes) {
  namespace seconds = tuning::seconds;
  return nodes *
         (seconds::sortNode + seconds::sortAxis * tiling.dims + (tiling.sortsPencils() ? seconds::sortPencil : 0));
}

}  // namespace cunfft
