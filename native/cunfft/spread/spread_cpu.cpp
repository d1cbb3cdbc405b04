// A thread owns its copy of a tile, so it adds to it with plain loads and stores. A vector holds neighbouring cells of
// a row. The node's sample times its taps along the row stays in registers, and is added to every row of its window.

#include "cunfft/core/simd_cpu.h"
#include "cunfft/plan/tuning_cpu.h"
#include "cunfft/spread/kernel_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cunfft/spread/spread_cpu.cpp"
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
    const auto* nodes = static_cast<const NodeRecord<Real, Dims>*>(chunk.nodes);
    const auto* samples = static_cast<const Complex<Real>*>(chunk.samples);
    const auto* weights = static_cast<const Real*>(chunk.weights);
    const auto* taps = static_cast<const Real*>(chunk.taps);
    for (const auto* node = nodes; node < nodes + chunk.count; ++node, taps += Dims * chunk.tapPitch) {
      const uint32_t later = node[tuning::prefetchNodes].index;
      __builtin_prefetch(samples + later);
      Vector sample = broadcast(Tag{}, samples[node->index]);
      if (weights) {
        __builtin_prefetch(weights + later);
        sample = hn::Mul(sample, hn::Set(Tag{}, weights[node->index]));
      }
      const uint32_t shift = node->place % Shape::vectorCells;
      for (int strip = 0; strip < (Shape::unrolledRows ? 1 : chunk.strips); ++strip) {
        const int64_t skipped = int64_t{strip} * vectors * Shape::vectorCells - shift;
        addStrip(chunk, sample, taps, skipped, static_cast<Real*>(chunk.tile) + 2 * (node->place + skipped));
      }
    }
  }

 private:
  using Real = typename Shape::Real;
  using Tag = hn::CappedTag<Real, 2 * Shape::vectorCells>;
  using Vector = hn::Vec<Tag>;
  static constexpr int vectors = Shape::vectors;
  static constexpr int lanes = lanesOf<Tag>;

  static HWY_INLINE void addStrip(const NodeChunk& chunk, Vector sample, const Real* HWY_RESTRICT taps,
                                  int64_t firstTap, Real* HWY_RESTRICT cells) {
    const Real* cellTaps = taps + (Dims - 1) * chunk.tapPitch + firstTap;
    Vector row[vectors];
    for (int at = 0; at < vectors; ++at)
      row[at] = hn::Mul(sample, loadPaired(Tag{}, cellTaps + at * Shape::vectorCells));
    if constexpr (Dims == 1) {
      addRow(row, 1, cells);
    } else if constexpr (Dims == 2) {
      addPlane(chunk, row, taps, cells);
    } else {
#pragma GCC unroll 1
      for (int plane = 0; plane < chunk.width; ++plane, cells += chunk.planePitch) {
        Vector scaled[vectors];
        for (int at = 0; at < vectors; ++at) scaled[at] = hn::Mul(row[at], hn::Set(Tag{}, taps[plane]));
        addPlane(chunk, scaled, taps + chunk.tapPitch, cells);
      }
    }
  }

  static HWY_INLINE void addPlane(const NodeChunk& chunk, const Vector (&row)[vectors], const Real* taps, Real* cells) {
    const int rows = Shape::unrolledRows ? Shape::unrolledRows : chunk.width;
    for (int tap = 0; tap < rows; ++tap, cells += chunk.rowPitch) addRow(row, taps[tap], cells);
  }

  static HWY_INLINE void addRow(const Vector (&row)[vectors], Real tap, Real* cells) {
    for (int at = 0; at < vectors; ++at) {
      hn::Store(hn::MulAdd(row[at], hn::Set(Tag{}, tap), hn::Load(Tag{}, cells + at * lanes)), Tag{},
                cells + at * lanes);
    }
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
      for (; at + lanesOf<Tag> <= count; at += lanesOf<Tag>)
        hn::StoreU(hn::Add(hn::LoadU(tag, sums + at), hn::LoadU(tag, terms + at)), tag, sums + at);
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
