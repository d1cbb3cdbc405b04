#pragma once

// For *_portable.cpp files: work on rows of equal length, and sums along them, with no division for each element.
//
//   forEachInRows(context, "scale", rows, length, [=] CUNFFT_PORTABLE(int64_t row, int64_t index) { ... });
//   reduceRows<Sum>(context, "norm", rows, length, term, [=] CUNFFT_PORTABLE(int64_t row, Sum total) { ... });
//
// `term(row, index)` returns a Value and runs once for each element, so it may write too. A Value starts as its own
// identity and has `merged(other)`. The order of merging depends only on the sizes, so results repeat.

#include "cunfft/device/for_each.h"

namespace cunfft {

struct Sum {
  double value = 0;
  CUNFFT_PORTABLE Sum merged(Sum other) const { return {value + other.value}; }
};

/// Of numbers from 0 up. NaN wins.
struct Largest {
  double value = 0;
  CUNFFT_PORTABLE Largest merged(Largest other) const {
    return other.value > value || other.value != other.value ? other : *this;
  }
};

/// A table of Values: as a `finish` it writes one, and as a `term` it reads one.
template <class Value>
struct ValueTable {
  Value* values;
  int64_t rowLength = 0;

  CUNFFT_PORTABLE void operator()(int64_t place, Value value) const { values[place] = value; }
  CUNFFT_PORTABLE Value operator()(int64_t row, int64_t index) const { return values[row * rowLength + index]; }
};

/// For a body that goes over several rows: how many neighbouring indices one thread should take. A GPU's threads are
/// neighbours themselves. A CPU's would thrash its cache by going down the rows one index at a time.
#ifdef __CUDACC__
inline constexpr int64_t runLength = 1;
#else
inline constexpr int64_t runLength = 512;
#endif

#ifdef __CUDACC__

inline int rowThreads(Context& context, int64_t length) {
  const int64_t most = std::min(CudaContext::of(context).gpu.maxLineThreads(), 256);
  return static_cast<int>(std::min(most, roundUp(std::max<int64_t>(length, 1), 32)));
}

/// A block takes one piece of one row. A row's pieces interleave, a block's width at a time.
template <class Body>
__global__ void rowsKernel(int64_t rows, int64_t length, int64_t pieces, Body body) {
  for (int64_t task = blockIndex(); task < rows * pieces; task += blockCount()) {
    const int64_t row = task / pieces;
    const int64_t first = (task - row * pieces) * blockDim.x + threadIdx.x;
    for (int64_t index = first; index < length; index += pieces * blockDim.x) body(row, index);
  }
}

/// `grain` is how many indices are worth handing to a CPU thread. A small one marks a long body.
template <class Body>
void forEachInRows(Context& context, const char* name, int64_t rows, int64_t length, const Body& body,
                   int64_t grain = 16384) {
  const int threads = rowThreads(context, length);
  const int64_t pieces = ceilDiv(length, grain < 16384 ? threads : 4 * threads);
  CudaContext::of(context).launch(name, rowsKernel<Body>, {rows * pieces, dim3(threads)}, rows, length, pieces, body);
}

/// Pieces as in `rowsKernel`. Thread 0 hands on each piece's total.
template <class Value, class Term, class Finish>
__global__ void reduceKernel(int64_t rows, int64_t length, int64_t pieces, Term term, Finish finish) {
  Value* totals = sharedMemory<Value>();
  for (int64_t task = blockIndex(); task < rows * pieces; task += blockCount()) {
    const int64_t row = task / pieces;
    const int64_t first = (task - row * pieces) * blockDim.x + threadIdx.x;
    Value total;
    for (int64_t index = first; index < length; index += pieces * blockDim.x) total = total.merged(term(row, index));
    for (unsigned count = blockDim.x; count > 1; count = (count + 1) / 2) {
      const unsigned half = (count + 1) / 2;
      if (threadIdx.x >= half && threadIdx.x < count) totals[threadIdx.x] = total;
      // The upper half's totals are there for the lower half to read.
      __syncthreads();
      if (threadIdx.x + half < count) total = total.merged(totals[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) finish(task, total);
    // The totals are read before the next task writes its own.
    __syncthreads();
  }
}

inline int64_t piecesToReduce(int64_t rows, int64_t length) {
  constexpr int64_t plentyOfBlocks = 2048;
  return std::clamp<int64_t>(length / 1024, 1, ceilDiv(plentyOfBlocks, rows));
}

template <class Value, class Term, class Finish>
void reducePieces(Context& context, const char* name, int64_t rows, int64_t length, int64_t pieces, const Term& term,
                  const Finish& finish) {
  const int threads = rowThreads(context, ceilDiv(length, 4));
  CudaContext::of(context).launch(name, reduceKernel<Value, Term, Finish>,
                                  {rows * pieces, dim3(threads), threads * sizeof(Value)}, rows, length, pieces, term,
                                  finish);
}

#else

/// Calls `body(task, row, first, end)` for each piece of each row.
template <class Body>
void forEachPiece(Context& context, int64_t rows, int64_t length, int64_t pieces, int64_t grain, const Body& body) {
  const int64_t size = ceilDiv(length, pieces);
  const auto runPiece = [&](int64_t task) {
    const int64_t first = task % pieces * size;
    body(task, task / pieces, first, std::min(length, first + size));
  };
  forEach(context, "", rows * pieces, runPiece, std::max<int64_t>(1, grain / std::max<int64_t>(size, 1)));
}

/// `grain` is how many indices are worth handing to a CPU thread.
template <class Body>
void forEachInRows(Context& context, const char* /*name*/, int64_t rows, int64_t length, const Body& body,
                   int64_t grain = 16384) {
  if (length == 0) return;
  forEachPiece(context, rows, length, ceilDiv(length, grain), grain,
               [&](int64_t /*task*/, int64_t row, int64_t first, int64_t end) {
                 // A copy, whose captures the stores cannot alias.
                 const Body own = body;
                 for (int64_t index = first; index < end; ++index) own(row, index);
               });
}

inline constexpr int64_t reductionGrain = 8192;

inline int64_t piecesToReduce(int64_t /*rows*/, int64_t length) {
  return std::max<int64_t>(1, length / reductionGrain);
}

template <class Value, class Term, class Finish>
void reducePieces(Context& context, const char* /*name*/, int64_t rows, int64_t length, int64_t pieces,
                  const Term& term, const Finish& finish) {
  forEachPiece(context, rows, length, pieces, reductionGrain,
               [&](int64_t task, int64_t row, int64_t first, int64_t end) {
                 Value total;
                 for (int64_t index = first; index < end; ++index) total = total.merged(term(row, index));
                 finish(task, total);
               });
}

#endif

/// Merges each row's terms, and calls `finish(row, total)` on the device.
template <class Value, class Term, class Finish>
void reduceRows(Context& context, const char* name, int64_t rows, int64_t length, const Term& term,
                const Finish& finish) {
  if (rows == 0) return;
  const int64_t pieces = piecesToReduce(rows, length);
  if (pieces == 1) return reducePieces<Value>(context, name, rows, length, 1, term, finish);
  const Buffer partials = context.allocate(rows * pieces * sizeof(Value));
  const ValueTable<Value> table{partials.data<Value>(), pieces};
  reducePieces<Value>(context, name, rows, length, pieces, term, table);
  reducePieces<Value>(context, name, rows, pieces, 1, table, finish);
}

/// The same over groups of rows, such as the lines of each image. `term` counts rows through all groups.
template <class Value, class Term, class Finish>
void reduceGroupsOfRows(Context& context, const char* name, int64_t groups, int64_t rowsEach, int64_t length,
                        const Term& term, const Finish& finish) {
  const Buffer totals = context.allocate(groups * rowsEach * sizeof(Value));
  const ValueTable<Value> table{totals.data<Value>(), rowsEach};
  reduceRows<Value>(context, name, groups * rowsEach, length, term, table);
  reduceRows<Value>(context, name, groups, rowsEach, table, finish);
}

/// Each row's total, on the host. It waits for the device.
template <class Value, class Term>
std::vector<Value> rowTotals(Context& context, const char* name, int64_t rows, int64_t length, const Term& term) {
  std::vector<Value> totals(rows);
  const Buffer onDevice = context.allocate(rows * sizeof(Value));
  reduceRows<Value>(context, name, rows, length, term, ValueTable<Value>{onDevice.data<Value>()});
  context.read(totals.data(), onDevice.data(), onDevice.bytes());
  return totals;
}

}  // namespace cunfft
