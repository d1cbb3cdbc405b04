// A thread owns its copy of a tile, so it adds to it with plain loads and stores. A vector holds neighbouring cells of
// a row. A node's sample times its taps along the row stays in registers, and is added to every row of its window.
//
// The stores are what takes the time: the processor can do two to four multiply-adds during each. So close neighbours
// in a pencil go through together, as a group, over the union of their windows. Zeros pad each one's taps to that.

#include "cunfft/convolution/kernel_cpu.h"
#include "cunfft/core/simd_cpu.h"
#include "cunfft/core/tuning_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cunfft/convolution/spread_cpu.cpp"
#include <hwy/foreach_target.h>

#include "cunfft/core/lanes_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace cunfft::HWY_NAMESPACE {
namespace {

template <int Dims, class Shape>
class Spread {
 public:
  static void run(const NodeChunk& shared) {
    // A copy, which the stores to the tile cannot alias.
    const NodeChunk chunk = shared;
    const auto* nodes = static_cast<const Record*>(chunk.nodes);
    for (int first = 0; first < chunk.count;) {
      const Real* taps = static_cast<const Real*>(chunk.taps) + first * Dims * chunk.tapPitch;
      const NodeGroup group = formGroup(chunk, nodes + first, taps, chunk.count - first);
      Real* cells = chunk.vectorAt<Dims, Shape>(nodes[first].place);
      for (int strip = 0; strip < (Shape::unrolledRows ? 1 : chunk.strips); ++strip) {
        addStrip(chunk, group, strip * vectors * Shape::vectorCells, cells);
      }
      first += group.count;
    }
  }

 private:
  using Real = typename Shape::Real;
  using Record = NodeRecord<Real, Dims>;
  using Tag = hn::CappedTag<Real, 2 * Shape::vectorCells>;
  using Vector = hn::Vec<Tag>;
  static constexpr int vectors = Shape::vectors;
  static constexpr int slots = Shape::groupNodes;
  static constexpr int lanes = lanesOf<Tag>;
  using Rows = Vector[slots][vectors];

  struct NodeGroup {
    Vector samples[slots];
    /// By axis, from the start of the union.
    const Real* taps[Dims][slots];
    int count = 0;
    /// Of the union, on the slowest axis.
    int length = 0;
  };

  /// An empty slot repeats the last node with a weight of zero, which is cheaper than a mispredicted branch.
  static HWY_INLINE NodeGroup formGroup(const NodeChunk& chunk, const Record* nodes, const Real* taps, int available) {
    const auto* samples = static_cast<const Complex<Real>*>(chunk.samples);
    const auto* weights = static_cast<const Real*>(chunk.weights);
    NodeGroup group;
#pragma GCC unroll 4
    for (int slot = 0; slot < slots; ++slot) {
      const int joins =
          slot == 0 || ((group.count == slot) & (slot < available) & follows(nodes[slot].place, nodes[0].place));
      group.count += joins;
      const Record& node = nodes[group.count - 1];
      const uint32_t later = nodes[slot + tuning::prefetchNodes].index;
      __builtin_prefetch(samples + later);
      auto weight = static_cast<Real>(joins);
      if (weights) {
        __builtin_prefetch(weights + later);
        weight *= weights[node.index];
      }
      group.samples[slot] = hn::Mul(broadcast(Tag{}, samples[node.index]), hn::Set(Tag{}, weight));

      const int lag = node.place.template along<Dims>() - nodes[0].place.template along<Dims>();
      for (int axis = 0; axis < Dims; ++axis) {
        group.taps[axis][slot] = taps + ((group.count - 1) * Dims + axis) * chunk.tapPitch;
      }
      group.taps[0][slot] -= lag;
      group.taps[Dims - 1][slot] -= node.place.cell % Shape::vectorCells;
      group.length = std::max(group.length, chunk.width + lag);
    }
    return group;
  }

  static HWY_INLINE bool follows(Place place, Place leader) {
    const bool samePencil = ((place.cell ^ leader.cell) < Shape::vectorCells) & (Dims == 2 || place.row == leader.row);
    return samePencil & (static_cast<unsigned>(place.along<Dims>() - leader.along<Dims>()) <= tuning::groupSpan);
  }

  static HWY_INLINE void addStrip(const NodeChunk& chunk, const NodeGroup& group, int firstCell, Real* cells) {
    cells += 2 * firstCell;
    Rows rows;
    forEachVector([&](int slot, int at) HWY_ATTR {
      rows[slot][at] = hn::Mul(group.samples[slot],
                               loadPaired(Tag{}, group.taps[Dims - 1][slot] + firstCell + at * Shape::vectorCells));
    });
    [[maybe_unused]] const int width = Shape::unrolledRows ? Shape::unrolledRows : chunk.width;
    if constexpr (Dims == 1) {
      for (int at = 0; at < vectors; ++at) {
        hn::Store(hn::Add(rows[0][at], hn::Load(Tag{}, cells + at * lanes)), Tag{}, cells + at * lanes);
      }
    } else if constexpr (Dims == 2) {
      addPlane(rows, group.taps[0], slots == 1 ? width : group.length, cells, chunk.rowPitch);
    } else {
#pragma GCC unroll 1
      for (int plane = 0; plane < group.length; ++plane, cells += chunk.planePitch) {
        Rows scaled;
        forEachVector([&](int slot, int at) HWY_ATTR {
          scaled[slot][at] = hn::Mul(rows[slot][at], hn::Set(Tag{}, group.taps[0][slot][plane]));
        });
        addPlane(scaled, group.taps[1], width, cells, chunk.rowPitch);
      }
    }
  }

  static HWY_INLINE void addPlane(const Rows& rows, const Real* const (&taps)[slots], int count, Real* cells,
                                  int64_t pitch) {
    for (int row = 0; row < count; ++row, cells += pitch) {
      Vector sums[vectors];
      for (int at = 0; at < vectors; ++at) sums[at] = hn::Load(Tag{}, cells + at * lanes);
      forEachVector([&](int slot, int at) HWY_ATTR {
        const Vector tap = hn::Set(Tag{}, taps[slot][row]);
        sums[at] = hn::MulAdd(rows[slot][at], tap, sums[at]);
      });
      for (int at = 0; at < vectors; ++at) hn::Store(sums[at], Tag{}, cells + at * lanes);
    }
  }

  template <class Visit>
  static HWY_INLINE void forEachVector(const Visit& visit) {
#pragma GCC unroll 32
    for (int index = 0; index < slots * vectors; ++index) visit(index / vectors, index % vectors);
  }
};

template <class Real>
void addBlock(std::byte* target, int64_t targetPitch, const std::byte* source, int64_t sourcePitch, int64_t rows,
              int64_t bytes) {
  const int64_t count = bytes / sizeof(Real);
  for (int64_t row = 0; row < rows; ++row) {
    Real* sums = reinterpret_cast<Real*>(target + row * targetPitch);
    const Real* terms = reinterpret_cast<const Real*>(source + row * sourcePitch);
    int64_t at = 0;
    const auto addWith = [&]<class Tag>(Tag tag) HWY_ATTR {
      for (; at + lanesOf<Tag> <= count; at += lanesOf<Tag>) {
        hn::StoreU(hn::Add(hn::LoadU(tag, sums + at), hn::LoadU(tag, terms + at)), tag, sums + at);
      }
    };
    addWith(hn::ScalableTag<Real>{});
    addWith(hn::CappedTag<Real, 2>{});
  }
}

TileKernels kernels(const Tiling& tiling) {
  return {KernelTable<Spread, HWY_MAX_BYTES>::find(tiling),
          tiling.arithmetic == Precision::float32 ? addBlock<float> : addBlock<double>};
}

}  // namespace
}  // namespace cunfft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cunfft {

HWY_EXPORT(kernels);

TileKernels spreadKernels(const Tiling& tiling) { return HWY_DYNAMIC_DISPATCH(kernels)(tiling); }

}  // namespace cunfft
#endif
