#pragma once

#include <algorithm>

#include "cunfft/core/tuning_cpu.h"
#include "cunfft/grid/layout_cpu.h"

namespace cunfft {

/// How the kernels lay SIMD vectors over a node's window. A row's vectors start at an aligned cell, so its taps are
/// shifted and padded with zeros: an access that straddles cache lines would cost as much as two.
struct Cover {
  constexpr Cover(int dims, int width, int valueBytes, int simdBytes) {
    const int vectorBytes = width * valueBytes <= tuning::shortRowBytes ? std::min(simdBytes, 32) : simdBytes;
    vectorCells = vectorBytes / valueBytes;
    const auto needed = static_cast<int>(ceilDiv(width + vectorCells - 1, vectorCells));
    strips = static_cast<int>(ceilDiv(needed, maxVectors));
    vectors = static_cast<int>(ceilDiv(needed, strips));
    if (simdBytes > 16 && strips == 1) unrolledRows = dims == 1 ? 1 : width <= tuning::mostUnrolledRows ? width : 0;
    if (dims == 3 || (dims == 2 && vectorBytes == 64 && width >= tuning::narrowestGroupIn2D)) {
      groupNodes = vectorBytes == 64 ? 4 : 2;
    }
  }

  constexpr int cells() const { return strips * vectors * vectorCells; }

  /// Two sums for each vector of a strip, and a tap, fit in 16 registers.
  static constexpr int maxVectors = 7;

  int vectorCells;
  int strips;
  int vectors;
  /// The rows of a plane, if there is one strip and a kernel for just that many; else 0.
  int unrolledRows = 0;
  /// How many nodes one store to the tile can carry.
  int groupNodes = 1;
};

/// Cuts the grid into tiles. A node belongs to the tile of its window's first cell. A thread works on a private copy of
/// one tile, with a halo for the windows that reach out of it.
struct Tiling {
  explicit Tiling(const Geometry& geometry);

  /// At most this many tiles reach one cell.
  int64_t overlap() const;
  /// A pencil is a line along the slowest axis, one vector thick. Its nodes' windows differ only by a shift along it,
  /// so taking them in order keeps the cells in L1, and lets them be spread in groups.
  bool sortsPencils() const { return cover.groupNodes > 1; }

  int dims;
  int width;
  Precision arithmetic;
  Cover cover;

  Shape cells;
  Shape tiles;
  /// The last tile of an axis may have fewer cells.
  Shape tileCells;

  /// The cells that a node's kernel touches, and how far they reach past a tile.
  Shape footprint;
  Shape halo;
  /// Of the private copy, in cells.
  Shape pitch;
  size_t copyBytes;
};

}  // namespace cunfft
