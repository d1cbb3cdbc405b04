// Spreading in 1D. A block is one warp, which takes one item. Its two halves take two nodes at a time from one layer
// of 16 cells. In each half a lane owns one cell of that layer and the same cell of the next: a window covers at most
// one of the two. When the nodes move on, the finished layer goes to the grid by one global atomic.

#include "cunfft/convolution/feed_cuda.cuh"

namespace cunfft {
namespace {

constexpr int layerCells = maxSortedWidth;

template <class Real>
struct StagedRound {
  Complex<Real> samples[lanes];
  /// Zero past the window's width. The extra entry moves each row to other banks.
  Real taps[lanes][layerCells + 1];
  int cellInLayer[lanes];
};

template <class Real>
class LineSums {
 public:
  __device__ LineSums(Complex<Real>* grid, int64_t cells, int64_t origin)
      : grid_(grid), cells_(cells), origin_(origin) {}

  __device__ void moveTo(int layer) {
    CUNFFT_ROLLED
    for (; start_ < layer && filled_ > 0; ++start_, --filled_) flushFirst();
    start_ = layer;
  }

  __device__ void flushAll() { moveTo(start_ + filled_); }

  __device__ void add(const StagedRound<Real>& round, int first, int end) {
    filled_ = 2;
#pragma unroll 2
    for (int node = first + half_; node < end; node += 2) {
      const int tap = cell_ - round.cellInLayer[node];
      const Complex<Real> sample = round.samples[node];
      const Real weight = round.taps[node][tap & (layerCells - 1)];
      here_ += sample * (tap >= 0 ? weight : 0);
      next_ += sample * (tap >= 0 ? 0 : weight);
    }
  }

 private:
  __device__ void flushFirst() {
    // The first half of the warp takes the real parts, and the second the imaginary ones.
    const Real value = (half_ ? here_.im : here_.re) + __shfl_xor_sync(allLanes, half_ ? here_.re : here_.im, 16);
    const int64_t cell = origin_ + start_ * layerCells + cell_;
    // A cell that a window covers lies less than a period past the end. On a short grid the layer reaches further.
    const int64_t wrapped = cell < cells_ ? cell : cell - cells_;
    if (wrapped < cells_) addUnlessZero(reinterpret_cast<Real*>(grid_ + wrapped) + half_, value);
    here_ = next_;
    next_ = {0, 0};
  }

  const int cell_ = threadIdx.x % layerCells;
  const int half_ = threadIdx.x / layerCells;
  Complex<Real>* grid_;
  int64_t cells_;
  int64_t origin_;
  Complex<Real> here_ = {0, 0};
  Complex<Real> next_ = {0, 0};
  int start_ = 0;
  int filled_ = 0;
};

template <class Real>
__global__ void __launch_bounds__(4 * lanes, 8)
    spreadLineKernel(const __grid_constant__ Tiling tiling, const __grid_constant__ SortedView nodes,
                     const __grid_constant__ Arrays arrays, const __grid_constant__ Taps<Real> taps) {
  auto& round = *sharedMemory<StagedRound<Real>>();
  const int lane = threadIdx.x;
  for (int tap = tiling.width; tap < layerCells; ++tap) round.taps[lane][tap] = 0;

  for (int64_t index = blockIndex(); index < nodes.itemCount * arrays.vectors; index += blockCount()) {
    const Task<1> task(nodes, arrays, index);
    SampleFeed<Real, 1> feed(nodes, arrays, task, 2, lanes);
    StoredPosition<1> position;
    position.load(tiling, nodes, task.node(lane));
    LineSums<Real> sums(static_cast<Complex<Real>*>(arrays.grids) + task.firstVector * tiling.grid[0], tiling.grid[0],
                        int64_t{task.item.segment} << tiling.segmentShift);

    for (int left = task.item.count; left > 0; left -= lanes) {
      const int cell = position.cell(tiling, 0);
      const int myLayer = lane < left ? cell / layerCells : -1;
      round.cellInLayer[lane] = cell % layerCells;
      const Real offsets[] = {position.template offset<Real>(tiling, 0)};
      taps.evaluate(offsets, [&](int, int tap, Real value) { round.taps[lane][tap] = value; });
      round.samples[lane] = feed.weightedSample(0);
      const uint32_t nextPlace = task.item.count - left + lanes + lane;
      position.load(tiling, nodes, task.node(nextPlace));
      feed.fetch(nextPlace);
      __syncwarp();  // The round is staged.
      for (int first = 0; first < min(left, lanes);) {
        const int layer = __shfl_sync(allLanes, myLayer, first);
        const int end = first + __popc(__ballot_sync(allLanes, myLayer == layer));
        sums.moveTo(layer);
        sums.add(round, first, end);
        first = end;
      }
      __syncwarp();  // Every lane is done with it.
    }
    sums.flushAll();
  }
}

}  // namespace

void spreadLine(CudaContext& context, const SortedCall& call) {
  withReal(call.geometry.arithmetic, [&]<class Real>(Real) {
    context.launch("spreadLine", spreadLineKernel<Real>,
                   {call.nodes.itemCount * call.arrays.vectors, dim3(lanes), sizeof(StagedRound<Real>)}, call.tiling,
                   call.nodes, call.arrays, call.geometry.window->taps.as<Real>());
  });
}

}  // namespace cunfft
