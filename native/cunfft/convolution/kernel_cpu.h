#pragma once

// What the spreading and interpolation kernels have in common.

#include <utility>

#include "cunfft/sort/sort_cpu.h"

namespace cunfft {

/// Consecutive sorted nodes of one tile, with their taps, and one vector's values.
struct NodeChunk {
  const SortedNode* nodes;
  int count;
  int width;
  int strips;
  /// A row for each node and axis. Pitches are in reals.
  const void* taps;
  int64_t tapPitch;
  /// The tile's private copy.
  void* tile;
  int64_t rowPitch;
  int64_t planePitch;
  /// In the caller's order. Only spreading takes weights, which may be null.
  void* samples;
  const void* weights;

  /// The vector of the tile that holds a place.
  template <int Dims, class Shape>
  [[gnu::always_inline]] auto* vectorAt(Place place) const {
    const int64_t row = (Dims > 2 ? place.plane * planePitch : 0) + (Dims > 1 ? place.row * rowPitch : 0);
    return static_cast<typename Shape::Real*>(tile) + row + 2 * (place.cell & -Shape::vectorCells);
  }
};

using ChunkKernel = void (*)(const NodeChunk& chunk);
/// Adds or copies `rows` rows of `bytes` bytes. The pitches are in bytes.
using BlockKernel = void (*)(std::byte* target, int64_t targetPitch, const std::byte* source, int64_t sourcePitch,
                             int64_t rows, int64_t bytes);

struct TileKernels {
  ChunkKernel chunk;
  /// From the private copy to the grid when spreading, and the other way when interpolating.
  BlockKernel block;
};

TileKernels spreadKernels(const Tiling& tiling);
TileKernels interpolateKernels(const Tiling& tiling);

/// A `Cover` as a type. Widths that have the same one share their kernels.
template <class RealType, int VectorCells, int Vectors, int UnrolledRows, int GroupNodes>
struct KernelShape {
  using Real = RealType;
  static constexpr int vectorCells = VectorCells;
  static constexpr int vectors = Vectors;
  static constexpr int unrolledRows = UnrolledRows;
  static constexpr int groupNodes = GroupNodes;
};

/// The instance of `Kernel<Dims, KernelShape>::run` that serves a tiling.
template <template <int, class> class Kernel, int SimdBytes>
class KernelTable {
 public:
  static ChunkKernel find(const Tiling& tiling) {
    constexpr std::make_integer_sequence<int, Taps<double>::maxWidth - narrowest + 1> widths;
    static constexpr std::array table = {
        std::array{byWidth<float, 1>(widths), byWidth<float, 2>(widths), byWidth<float, 3>(widths)},
        std::array{byWidth<double, 1>(widths), byWidth<double, 2>(widths), byWidth<double, 3>(widths)}};
    return table[static_cast<int>(tiling.arithmetic)][tiling.dims - 1][tiling.width - narrowest];
  }

 private:
  static constexpr int narrowest = 2;

  template <class Real, int Dims, int... Steps>
  static constexpr auto byWidth(std::integer_sequence<int, Steps...>) {
    return std::array{instance<Real, Dims, narrowest + Steps>()...};
  }

  template <class Real, int Dims, int Width>
  static constexpr ChunkKernel instance() {
    constexpr Cover cover(Dims, Width, sizeof(Complex<Real>), SimdBytes);
    return Kernel<Dims, KernelShape<Real, cover.vectorCells, cover.vectors, cover.unrolledRows, cover.groupNodes>>::run;
  }
};

}  // namespace cunfft
