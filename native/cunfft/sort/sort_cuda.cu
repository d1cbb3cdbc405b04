// A counting sort of 4-byte indices, after which the positions are gathered and written in order.

#include <cub/device/device_scan.cuh>

#include "cunfft/device/for_each.h"
#include "cunfft/sort/position_cuda.cuh"

namespace cunfft {
namespace {

template <int Dims>
struct Placed {
  uint32_t key;
  StoredPosition<Dims> position;
};

template <int Dims>
__device__ Placed<Dims> place(const Tiling& tiling, const NodeView& nodes, int64_t node) {
  Placed<Dims> placed;
  const Position along = nodes.locate(node, 0, tiling.grid[0], tiling.width);
  const auto cellInSegment = static_cast<uint32_t>(along.firstCell & ((1 << tiling.segmentShift) - 1));
  placed.position.set(tiling, 0, cellInSegment, along.offset);
  auto segment = static_cast<uint32_t>(along.firstCell >> tiling.segmentShift);
  for (int axis = 1; axis < Dims; ++axis) {
    const Position across = nodes.locate(node, axis, tiling.grid[axis], tiling.width);
    const auto cell = static_cast<uint32_t>(across.firstCell);
    const uint32_t bin = cell / tiling.binCells[axis];
    placed.position.set(tiling, axis, cell - bin * tiling.binCells[axis], across.offset);
    segment = segment * tiling.bins[axis] + bin;
  }
  segment += static_cast<uint32_t>(node >> tiling.chunkShift) * static_cast<uint32_t>(tiling.chunkSegments());
  placed.key = segment * tiling.segmentLayers() + (cellInSegment >> tiling.layerShift());
  return placed;
}

/// Takes the next number from a key's counter. Lanes with one key go together, or a cluster would queue up at it.
__device__ uint32_t takeNumber(uint32_t* counters, uint32_t key) {
  const unsigned peers = __match_any_sync(__activemask(), key);
  const int lane = threadIdx.x % lanes;
  const int leader = __ffs(peers) - 1;
  const uint32_t first = lane == leader ? atomicAdd(counters + key, __popc(peers)) : 0;
  return __shfl_sync(peers, first, leader) + __popc(peers & ((1U << lane) - 1));
}

void sumBefore(CudaContext& context, uint32_t* values, int64_t count) {
  size_t bytes = 0;
  check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, values, values, count, context.stream()), "sizing a scan");
  const Buffer scratch = context.allocate(bytes);
  check(cub::DeviceScan::ExclusiveSum(scratch.data(), bytes, values, values, count, context.stream()), "scan");
}

/// Leaves in `ends` where each key's nodes end.
template <int Dims>
void sortNodes(CudaContext& context, const Tiling& tiling, const NodeView& nodes, uint32_t* ends,
               const SortedView& sorted) {
  // The keys borrow the positions' memory until those are written.
  uint32_t* keys = sorted.positions[0][0];
  forEach(context, "sortCount", nodes.count, [=] __device__(int64_t node) {
    const uint32_t key = place<Dims>(tiling, nodes, node).key;
    keys[node] = key;
    const unsigned peers = __match_any_sync(__activemask(), key);
    if (threadIdx.x % lanes == __ffs(peers) - 1) atomicAdd(ends + key, __popc(peers));
  });
  sumBefore(context, ends, tiling.keys());
  // Writing at random is twice as fast within the cache, so the keys are taken in ranges whose indices fit there.
  const int64_t rangeBytes = context.gpu.card().cacheBytes / context.gpu.tuning.chunksPerCache;
  const int64_t ranges = tiling.chunks > 1 ? 1
                                           : std::min<int64_t>(ceilDiv(nodes.count * sizeof(uint32_t), rangeBytes),
                                                               context.gpu.tuning.maxSortRanges);
  const auto rangeKeys = static_cast<uint32_t>(ceilDiv(tiling.keys(), ranges));
  for (uint32_t firstKey = 0; firstKey < tiling.keys(); firstKey += rangeKeys) {
    forEach(context, "sortOrder", nodes.count, [=] __device__(int64_t node) {
      const uint32_t key = __ldcs(keys + node);
      if (key - firstKey < rangeKeys) sorted.order[takeNumber(ends, key)] = static_cast<uint32_t>(node);
    });
  }
  forEach(context, "sortPositions", nodes.count, [=] __device__(int64_t rank) {
    place<Dims>(tiling, nodes, sorted.order[rank]).position.store(tiling, sorted, rank);
  });
}

/// Cuts each segment's nodes into equal items.
void listItems(CudaContext& context, const Tiling& tiling, const uint32_t* ends, Item* items,
               SortedNodes::Summary* summary) {
  const int64_t segments = tiling.segments();
  const int layers = tiling.segmentLayers();
  const uint32_t most = tiling.maxItemNodes;
  const auto chunkSegments = static_cast<uint32_t>(tiling.chunkSegments());
  const Buffer startsBuffer = context.allocate(segments * sizeof(uint32_t));
  uint32_t* starts = startsBuffer.data<uint32_t>();

  forEach(context, "itemCount", segments, [=] __device__(int64_t segment) {
    const uint32_t first = segment == 0 ? 0 : ends[segment * layers - 1];
    const uint32_t count = ends[(segment + 1) * layers - 1] - first;
    starts[segment] = (count + most - 1) / most;
    uint32_t fullest = 0;
    for (uint32_t layer = 0, end = first; end < first + count; ++layer) {
      const uint32_t next = ends[segment * layers + layer];
      fullest = std::max(fullest, next - end);
      end = next;
    }
    if (fullest > summary->fullestLayer) atomicMax(&summary->fullestLayer, fullest);
  });
  sumBefore(context, starts, segments);
  forEach(context, "itemList", segments, [=] __device__(int64_t segment) {
    uint32_t first = segment == 0 ? 0 : ends[segment * layers - 1];
    const uint32_t end = ends[(segment + 1) * layers - 1];
    const uint32_t pieces = (end - first + most - 1) / most;
    // Whole warps' worth, so that only a segment's last item has idle lanes. None is empty.
    const uint32_t warps = (end - first + lanes - 1) / lanes;
    for (uint32_t piece = 0; piece < pieces; ++piece) {
      const uint32_t count = std::min((warps + piece) / pieces * lanes, end - first);
      items[starts[segment] + piece] = {first, count, static_cast<uint32_t>(segment) % chunkSegments};
      first += count;
    }
    if (segment == segments - 1) summary->items = starts[segment] + pieces;
  });
}

int64_t mostItems(const Tiling& tiling, int64_t nodes) {
  return std::min(tiling.segments(), nodes) + nodes / tiling.maxItemNodes;
}

size_t positionBytes(const Tiling& tiling, int64_t nodes) {
  return nodes * tiling.dims * tiling.positionWords * sizeof(uint32_t);
}

}  // namespace

SortedNodes::SortedNodes(CudaContext& context, const Tiling& tiling, const NodeView& nodes)
    : order_(context.allocate(nodes.count * sizeof(uint32_t))),
      positions_(context.allocate(positionBytes(tiling, nodes.count))),
      items_(context.allocate(mostItems(tiling, nodes.count) * sizeof(Item))) {
  const Buffer counters = context.allocate(tiling.keys() * sizeof(uint32_t) + sizeof(Summary));
  context.clear(counters.data(), counters.bytes());
  uint32_t* ends = counters.data<uint32_t>();
  auto* summary = reinterpret_cast<Summary*>(ends + tiling.keys());

  view_ = {.items = items_.data<Item>(), .nodeCount = nodes.count, .order = order_.data<uint32_t>()};
  for (int plane = 0; plane < tiling.positionWords * tiling.dims; ++plane) {
    view_.positions[plane / tiling.dims][plane % tiling.dims] = positions_.data<uint32_t>() + plane * nodes.count;
  }

  const auto sort = std::array{sortNodes<1>, sortNodes<2>, sortNodes<3>}[tiling.dims - 1];
  sort(context, tiling, nodes, ends, view_);
  listItems(context, tiling, ends, items_.data<Item>(), summary);
  context.read(&summary_, summary, sizeof summary_);
  view_.itemCount = summary_.items;
}

size_t SortedNodes::bytesFor(const Tiling& tiling, int64_t nodes) {
  return positionBytes(tiling, nodes) + mostItems(tiling, nodes) * sizeof(Item) +
         (nodes + tiling.keys() + tiling.segments()) * sizeof(uint32_t);
}

}  // namespace cunfft
