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
inline constexpr auto warpShapes = std::to_array<WarpShape>({
    {2, 2, 1, 1},  {2, 2, 1, 4}, {2, 2, 2, 1}, {2, 2, 2, 2}, {2, 3, 2, 1},  {2, 3, 3, 1},  {3, 4, 1, 1},
    {3, 5, 1, 1},  {3, 6, 1, 1}, {3, 7, 1, 1}, {3, 8, 1, 1}, {3, 10, 1, 1}, {3, 12, 1, 1}, {3, 14, 1, 1},
    {3, 16, 1, 1}, {3, 5, 1, 2}, {3, 6, 1, 2}, {3, 8, 1, 2}, {3, 6, 2, 1},  {3, 7, 2, 1},  {3, 8, 2, 1},
});

/// The GPU kernels' sizes.
struct Tuning {
  int generalThreads = 256;
  int64_t generalSharedBytes = 36 << 10;
  int lineThreads = 128;
  int lineSegmentShift = 10;
  int64_t warpsPerProcessor = 160;
  int minItemNodes = 128;
  int chunkItemNodes = 256;
  int chunksPerCache = 6;
  bool prefetch = true;
  size_t chunkBytes(size_t cacheBytes) const { return cacheBytes / chunksPerCache; }
  int maxItemNodes = 2048;
  size_t passBytes = 640 << 20;

  bool prunedFft = true;
  size_t fftUnsplitBytes = 64 << 10;
  size_t fftTileBytes = 36 << 10;
  int fftRunBytes = 128;
  int fftShortRunBytes = 32;
  int fftThreads = 256;
  int fftLargestRadix = 24;
  bool fftAscending = false;
  int64_t fftFewValues = 1 << 18;
  bool fftPrefetch = false;
};

}  // namespace cunfft
