#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace cunfft {

/// What one warp of a sweep holds in registers: layers, patches side by side on the last axis, and vectors of a batch.
struct WarpShape {
  int dims;
  int layers;
  int patches;
  int vectors;

  bool operator==(const WarpShape&) const = default;
};

/// The shapes that the sweep kernels are compiled for. Each with several vectors has a twin with one.
// clang-format off
inline constexpr auto warpShapes = std::to_array<WarpShape>({
    {2, 2, 1, 1}, {2, 2, 1, 4}, {2, 2, 2, 1}, {2, 2, 2, 2}, {2, 3, 1, 1}, {2, 3, 2, 1}, {2, 3, 3, 1},
    {3, 4, 1, 1}, {3, 5, 1, 1}, {3, 5, 1, 2}, {3, 6, 1, 1}, {3, 6, 1, 2}, {3, 7, 1, 1}, {3, 7, 1, 2}, {3, 8, 1, 1},
    {3, 10, 1, 1}, {3, 12, 1, 1}, {3, 14, 1, 1}, {3, 16, 1, 1},
});
// clang-format on

/// The GPU kernels' sizes.
struct Tuning {
  int generalThreads = 256;
  int64_t generalSharedBytes = 36 << 10;
  int lineThreads = 128;
  int lineSegmentShift = 10;
  int64_t warpsPerProcessor = 160;
  int minItemNodes = 128;
  int chunksPerCache = 3;
  int maxItemNodes = 2048;
  size_t passBytes = 640 << 20;

  bool prunedFft = true;
  size_t fftUnsplitBytes = 64 << 10;
  size_t fftTileBytes = 36 << 10;
  int fftRunBytes = 128;
  int fftShortRunBytes = 32;

  int fftLargestRadix = 24;

  int64_t fftFewValues = 1 << 18;
};

}  // namespace cunfft
