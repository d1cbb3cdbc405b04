#pragma once

#include "cunfft/fft/layout_cpu.h"
#include "cunfft/plan/tuning_cpu.h"

namespace cunfft {

/// The SIMD vectors that cover one row of a node's window. They start at an aligned cell, so the taps are shifted and
/// padded with zeros: an access that straddles cache lines would cost as much as two.
struct RowCover {
  constexpr RowCover(int width, int valueBytes, int simdBytes) {
    // On short rows, the widest vectors would be mostly padding.
    const int vectorBytes = simdBytes == 64 && width * valueBytes <= tuning::shortRowBytes ? 32 : simdBytes;
    vectorCells = vectorBytes / valueBytes;
    const auto needed = static_cast<int>(ceilDiv(width + vectorCells - 1, vectorCells));
    strips = static_cast<int>(ceilDiv(needed, maxVectors));
    vectors = static_cast<int>(ceilDiv(needed, strips));
    unrolledRows = simdBytes > 16 && width <= maxUnrolledRows ? width : 0;
  }

  constexpr int cells() const { return strips * vectors * vectorCells; }

  /// Two sums for each vector of a strip, and a tap, fit in 16 registers.
  static constexpr int maxVectors = 7;
  static constexpr int maxUnrolledRows = 8;

  int vectorCells;
  int strips;
  int vectors;
  /// The width, if it is narrow enough to have kernels of its own; else 0.
  int unrolledRows;
};

/// Cuts the grid into tiles, and tiles into bins. A node belongs to the tile and bin of its window's first cell.
/// A thread works on a private copy of one tile, with a halo for the windows that reach out of it.
struct Tiling {
  Tiling(const Geometry& geometry, int64_t nodes);

  int64_t binCount() const { return volume(tiles) * volume(bins); }
  /// At most this many tiles reach one cell.
  int64_t overlap() const;

  int dims;
  int width;
  Precision arithmetic;
  RowCover cover;

  Shape cells;
  Shape tiles;
  /// The last tile of an axis may have fewer cells.
  Shape tileCells;
  /// In one tile.
  Shape bins;
  Shape binCells;

  /// The cells that a node's kernel touches, and how far they reach past a tile.
  Shape footprint;
  Shape halo;
  /// Of the private copy, in cells.
  Shape pitch;
  size_t copyBytes;
};

}  // namespace cunfft
