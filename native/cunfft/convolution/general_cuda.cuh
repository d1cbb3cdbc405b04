#pragma once

// What the general kernels share. They take nodes in the caller's order, windows of any width and blocks of any size.
// A block stages a round of nodes, one thread for each axis of each node. Then one thread takes one tap on the last
// axis of one node, and loops over the other axes, so that neighbouring threads touch neighbouring cells.

#include <algorithm>

#include "cunfft/convolution/convolution_cuda.h"
#include "cunfft/core/divisor.h"
#include "cunfft/device/intrinsics_cuda.cuh"

namespace cunfft {

template <class Real>
struct GeneralParameters {
  NodeView nodes;
  Shape grid;
  int realsPerCell;
  Arrays arrays;
  SmallDivisor width;
  int roundNodes;
  int64_t rounds;
  /// The complex values that each node has in shared memory, ahead of the cells and taps.
  int valuesPerNode;
  Taps<Real> taps;
};

template <class Real, int Dims>
class GeneralRound {
 public:
  int64_t vector;
  int64_t firstNode;
  int count;

  /// Stages a round. The caller synchronises.
  __device__ GeneralRound(const GeneralParameters<Real>& parameters, int64_t index)
      : vector(index < parameters.rounds ? 0 : index / parameters.rounds),
        firstNode((index - vector * parameters.rounds) * parameters.roundNodes),
        count(static_cast<int>(std::min<int64_t>(parameters.roundNodes, parameters.nodes.count - firstNode))),
        grid_(parameters.grid),
        width_(parameters.width.value),
        firstCells_(sharedMemory<int64_t>(parameters.roundNodes * parameters.valuesPerNode * sizeof(Complex<Real>))),
        taps_(reinterpret_cast<Real*>(firstCells_ + parameters.roundNodes * Dims)) {
    for (int slot = threadIdx.x; slot < count * Dims; slot += blockDim.x) {
      const int axis = slot % Dims;
      const Position position = parameters.nodes.locate(firstNode + slot / Dims, axis, grid_[axis], width_);
      firstCells_[slot] = position.firstCell;
      const Real offsets[] = {static_cast<Real>(position.offset)};
      parameters.taps.evaluate(offsets, [&](int, int tap, Real value) { taps_[slot * (width_ | 1) + tap] = value; });
    }
  }

  __device__ static Complex<Real>* values() { return sharedMemory<Complex<Real>>(); }

  /// Calls `visit(cell, weight)` for the cells of a node's window that have this tap on the last axis.
  template <class Visit>
  __device__ void forEachCell(int node, int lastTap, const Visit& visit) const {
    const int64_t column = cell(node, Dims - 1, lastTap);
    const Real columnWeight = tap(node, Dims - 1, lastTap);
    if (Dims == 1) visit(column, columnWeight);
    CUNFFT_ROLLED
    for (int plane = 0; plane < (Dims == 3 ? width_ : Dims - 1); ++plane) {
      const int64_t firstRow = Dims == 3 ? cell(node, 0, plane) * grid_[1] : 0;
      const Real weight = Dims == 3 ? columnWeight * tap(node, 0, plane) : columnWeight;
#pragma unroll 4
      for (int row = 0; row < width_; ++row) {
        visit((firstRow + cell(node, rowAxis, row)) * grid_[Dims - 1] + column, weight * tap(node, rowAxis, row));
      }
    }
  }

 private:
  static constexpr int rowAxis = Dims == 3 ? 1 : 0;

  __device__ Real tap(int node, int axis, int index) const {
    return taps_[(node * Dims + axis) * (width_ | 1) + index];
  }

  __device__ int64_t cell(int node, int axis, int index) const {
    const int64_t cell = firstCells_[node * Dims + axis] + index;
    return cell < grid_[axis] ? cell : cell - grid_[axis];
  }

  const Shape& grid_;
  int width_;
  int64_t* firstCells_;
  Real* taps_;
};

/// `kernels` has one for each number of dimensions.
template <class Real>
void launchGeneral(CudaContext& context, const char* name,
                   std::array<void (*)(GeneralParameters<Real>), maxDims> kernels, const Geometry& geometry,
                   const NodeView& nodes, const Arrays& arrays, int valuesPerNode) {
  const int threads = std::min(context.gpu.maxLineThreads(), context.gpu.tuning.generalThreads);
  const int64_t nodeBytes =
      valuesPerNode * sizeof(Complex<Real>) + geometry.dims * (sizeof(int64_t) + (geometry.width() | 1) * sizeof(Real));
  // Small jobs take short rounds, which keep every multiprocessor busy.
  const int64_t evenShare = ceilDiv(nodes.count * arrays.vectors, 8 * context.gpu.card().info.processors);
  const auto roundNodes = static_cast<int>(std::max<int64_t>(
      1, std::min({evenShare, int64_t{threads / geometry.dims}, context.gpu.tuning.generalSharedBytes / nodeBytes})));
  const int64_t rounds = ceilDiv(nodes.count, roundNodes);
  context.launch(name, kernels[geometry.dims - 1],
                 {rounds * arrays.vectors, dim3(threads), size_t(roundNodes * nodeBytes), true},
                 GeneralParameters<Real>{nodes, geometry.grid, geometry.realSamples ? 1 : 2, arrays,
                                         SmallDivisor(geometry.width()), roundNodes, rounds, valuesPerNode,
                                         geometry.window->taps.as<Real>()});
}

}  // namespace cunfft
