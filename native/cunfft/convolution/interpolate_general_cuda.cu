// The general interpolation kernel. Each thread leaves its tap's sum in shared memory, and one thread a node adds them.

#include "cunfft/convolution/general_cuda.cuh"

namespace cunfft {
namespace {

template <class Real, int Dims>
__global__ void interpolateGeneralKernel(const __grid_constant__ GeneralParameters<Real> parameters) {
  const Arrays& arrays = parameters.arrays;
  const int width = parameters.width.value;
  awaitPredecessor();
  for (int64_t index = blockIndex(); index < parameters.rounds * arrays.vectors; index += blockCount()) {
    const GeneralRound<Real, Dims> round(parameters, index);
    __syncthreads();  // The round is staged, and the last one's sums are read.

    const auto* grid = static_cast<const Complex<Real>*>(arrays.grids) + round.vector * volume(parameters.grid);
#pragma unroll(Dims == 1 ? 4 : 1)
    for (int task = threadIdx.x; task < round.count * width; task += blockDim.x) {
      const int node = parameters.width.quotient(task);
      const int tap = task - node * width;
      Complex<Real> sum = {0, 0};
      round.forEachCell(node, tap, [&](int64_t cell, Real weight) { sum += readOnly(grid + cell) * weight; });
      round.values()[node * parameters.valuesPerNode + tap] = sum;
    }
    __syncthreads();  // Every tap's sum is there.

    auto* samples =
        static_cast<Complex<Real>*>(arrays.samples) + round.vector * parameters.nodes.count + round.firstNode;
    for (int node = threadIdx.x; node < round.count; node += blockDim.x) {
      Complex<Real> sum = {0, 0};
      for (int tap = 0; tap < width; ++tap) sum += round.values()[node * parameters.valuesPerNode + tap];
      samples[node] = sum;
    }
  }
}

}  // namespace

void interpolateGeneral(CudaContext& context, const Geometry& geometry, const NodeView& nodes, const Arrays& arrays) {
  withReal(geometry.arithmetic, [&]<class Real>(Real) {
    // An odd count of sums a node keeps the adding threads in different banks.
    launchGeneral<Real>(
        context, "interpolateGeneral",
        {interpolateGeneralKernel<Real, 1>, interpolateGeneralKernel<Real, 2>, interpolateGeneralKernel<Real, 3>},
        geometry, nodes, arrays, geometry.width() | 1);
  });
}

}  // namespace cunfft
