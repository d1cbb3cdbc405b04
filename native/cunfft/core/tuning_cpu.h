#pragma once

// Every tuned figure of the CPU back end. They were chosen on an AMD EPYC (Zen 5: 48 KB of L1 and 1 MB of L2 a core)
// with the cases of `npm run bench -- --backend cpu`, and the sizes of a pass on a Xeon (Ice Lake: 1.25 MB of L2).

#include "cunfft/core/types.h"

namespace cunfft::tuning {

inline constexpr int cacheLineBytes = 64;

/// Less work than this is not worth waking a thread for.
inline constexpr double taskSeconds = 40e-6;
/// Spare tasks even out threads that run at different speeds.
inline constexpr int tasksPerThread = 8;

/// The largest tile, by precision and then by dimension. It stays in L2.
inline constexpr Shape tileCells[2][maxDims] = {{{1, 1, 4096}, {1, 32, 96}, {16, 16, 64}},
                                                {{1, 1, 8192}, {1, 64, 96}, {16, 16, 32}}};
/// A tile with more nodes is ordered in runs of this many.
inline constexpr int64_t pencilSortNodes = 12288;

/// A window whose rows are no longer than this takes 256-bit vectors even where there are wider ones.
inline constexpr int shortRowBytes = 40;
/// Each width up to this has kernels of its own. They gain about a tenth, and cost build time.
inline constexpr int mostUnrolledRows = 8;
/// In 2D, groups repay their finer sort only from this width up, and only with 512-bit vectors.
inline constexpr int narrowestGroupIn2D = 6;
/// How far apart a group's nodes may lie.
inline constexpr int groupSpan = 7;

/// The part of a 3D window that interpolation reads in one go.
inline constexpr int64_t slabBytes = 32 << 10;

/// The tiles of the vectors that share one evaluation of the window.
inline constexpr int64_t tileGroupBytes = 640 << 10;
/// The nodes whose taps are evaluated together, and how far ahead a node's sample is fetched.
inline constexpr int chunkNodes = 64;
inline constexpr int prefetchNodes = 32;
/// The rows of a plane that share a lock.
inline constexpr int lockedRows = 32;

/// The FFT reads this much of each row when it gathers columns, unless the columns would then pass `columnBlockBytes`.
inline constexpr int64_t columnRunBytes = 256;
inline constexpr int64_t columnBlockBytes = 2048 << 10;
/// A longer 1D grid is folded into rows and columns.
inline constexpr int64_t longestLine = 2048;

/// A pass takes enough vectors to fill this much cache a thread, or more if they share many taps.
inline constexpr int64_t passBytesPerThread = 1 << 20;
/// Taps are worth sharing between vectors from this part of the time on.
inline constexpr double sharedTapShare = 0.05;
/// A thread has a grid of up to this size to itself.
inline constexpr int64_t ownGridBytes = 4 << 20;
inline constexpr int64_t mostPassBytes = 512 << 20;

/// The cost model, in seconds on one thread.
namespace seconds {
/// For each node, and for each of its axes.
inline constexpr double sortNode = 3e-9;
inline constexpr double sortAxis = 1.7e-9;
inline constexpr double sortPencil = 4e-9;
inline constexpr double sample = 3e-9;
inline constexpr double joinGroup = 1.5e-9;
inline constexpr double tap = 0.2e-9;
/// One vector of a tile: read, updated in 256 bits or less, and updated in 512.
inline constexpr double vectorLoad = 0.26e-9;
inline constexpr double narrowUpdate = 0.33e-9;
inline constexpr double wideUpdate = 0.62e-9;
/// Copying a box between a tile and the grid.
inline constexpr double copyBox = 40e-9;
inline constexpr double copyRow = 3e-9;
inline constexpr double copyByte = 0.035e-9;
/// An FFT pass's moves for each byte; in 1D, twiddles and the strided modes come on top.
inline constexpr double passByte = 0.05e-9;
inline constexpr double foldedByte = 0.045e-9;
/// All of a transform's traffic for each byte of a grid past `cacheBytes`. More threads do not shorten it.
inline constexpr double memoryByte = 0.04e-9;
/// One term of the exact sum.
inline constexpr double term = 40e-9;
}  // namespace seconds

inline constexpr double cacheBytes = 16 << 20;

/// The lengths for which FFTW's estimating planner finds a good plan in one precision or both; its plans for others
/// take two or three times as long. Nanoseconds a point, by precision.
struct FastLength {
  int length;
  float nanoseconds[2];
};

inline constexpr FastLength fastLengths[] = {
    {4, {3, 3}},        {6, {2.5, 2.5}},    {8, {2, 2}},        {10, {2, 2}},       {12, {1.8, 1.8}},
    {16, {1.8, 1.8}},   {20, {1.8, 1.8}},   {24, {1.6, 2}},     {28, {1.3, 1.3}},   {32, {1.6, 1.7}},
    {40, {1.2, 1.6}},   {48, {0.7, 1}},     {56, {1.1, 1.1}},   {64, {0.7, 1.2}},   {72, {1.7, 1.2}},
    {80, {0.7, 1.6}},   {96, {0.7, 1.2}},   {100, {1.3, 1.3}},  {112, {1.5, 1.3}},  {120, {0.9, 1.3}},
    {128, {0.7, 1.2}},  {140, {1.6, 1.4}},  {144, {0.6, 2.9}},  {160, {0.7, 1.3}},  {192, {0.7, 2.7}},
    {200, {1, 1.4}},    {224, {1.6, 1.3}},  {240, {0.7, 1.4}},  {256, {0.7, 1.3}},  {280, {1.6, 1.4}},
    {320, {0.7, 1.4}},  {384, {0.7, 2.8}},  {400, {0.8, 1.5}},  {448, {1.6, 1.5}},  {512, {0.8, 1.4}},
    {560, {1.7, 2.3}},  {640, {0.9, 1.5}},  {768, {1.3, 1.9}},  {800, {1.5, 2.2}},  {896, {1.7, 2}},
    {960, {1.3, 2.1}},  {1024, {0.9, 1.6}}, {1200, {1.6, 2.5}}, {1280, {0.9, 1.6}}, {1440, {2.1, 2.2}},
    {1536, {1.5, 2.3}}, {1600, {1.7, 2.3}}, {1792, {1.6, 2.4}}, {1920, {1.3, 2.3}}, {2048, {0.9, 1.8}},
    {2304, {2.2, 2.4}}, {2560, {1.3, 2.2}}, {3072, {1.4, 2.7}}, {3200, {2, 2.9}},   {3584, {2.3, 3.1}},
    {4096, {1.3, 3.7}}};

}  // namespace cunfft::tuning
