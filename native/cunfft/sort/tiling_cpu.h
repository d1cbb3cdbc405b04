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
    unrolledRows = simdBytes > 16 && width < tuning::narrowestSquadWidth ? width : 0;
    squadNodes = width < tuning::narrowestSquadWidth ? 1 : vectorBytes == 64 ? 4 : 2;
  }

  constexpr int cells() const { return strips * vectors * vectorCells; }

  /// Two sums for each vector of a strip, and a tap, fit in 16 registers.
  static constexpr int maxVectors = 7;

  int vectorCells;
  int strips;
  int vectors;
  /// The width, if it is narrow enough to have kernels of its own; else 0.
  int unrolledRows;
  /// How many nodes one store to the tile carries, in 2D and 3D.
  int squadNodes;
};

/// Cuts the grid into tiles. A node belongs to the tile of its window's first cell. A thread works on a private copy of
/// one tile, with a halo for the windows that reach out of it.
struct Tiling {
  explicit Tiling(const Geometry& geometry);

  /// At most this many tiles reach one cell.
  int64_t overlap() const;
  /// A pencil is a line along the slowest axis, one vector thick. Its nodes' windows differ only by a shift along it,
  /// so taking them in order keeps the cells in L1, and lets them be spread in squads.
  bool sortsPencils() const { return dims == 3 || (dims == 2 && cover.squadNodes > 1); }

  int dims;
  int width;
  Precision arithmetic;
  RowCover cover;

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
