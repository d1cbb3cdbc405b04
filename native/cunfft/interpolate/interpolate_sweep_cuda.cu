// Interpolation in 2D and 3D. In each patch of each layer of its warp's ring, a lane holds cell `group` of rows
// `member` and `member + 4`. Eight nodes at a time are summed over rows and layers as a matrix product, and over the
// cells by shuffles. Each warp leaves its part of a node in shared memory, and the thread that staged the node adds the
// parts.

#include "cunfft/plan/sweep_cuda.cuh"
#include "cunfft/sort/feed_cuda.cuh"

namespace cunfft {
namespace {

constexpr int stepNodes = 8;
constexpr int rowStep = 4;
constexpr int patchCells = patchReals / 2;

/// Where a warp leaves its parts of a node, in complex values. Warps count from the first that the node touches.
template <class Kind>
__device__ int partsIndex(const SweepLayout& layout, int row, int warp1, int warp2) {
  return ((warp1 * layout.reach[2] + warp2) * (layout.roundNodes + 1) + row) * Kind::vectors;
}

/// The warp that holds a cell of the bin, along an axis across a 3D sweep.
template <class Kind>
__device__ int warpAt(int axis, unsigned cell) {
  return axis == 1 ? cell / patchRows : cell / (Kind::patches * patchCells);
}

template <class Kind>
class ValueRing {
 public:
  using Real = typename Kind::Real;
  using Compute = typename Kind::Compute;

  __device__ ValueRing(const Sweep<Kind>& sweep, const Tiling& tiling, const Item& item, const Complex<Real>* grid,
                       int vectors)
      : sweep_(sweep),
        address_(tiling, item, sweep.corner, grid, 1, lane_.member, rowStep, lane_.group),
        vectors_(vectors) {}

  __device__ void moveTo(int layer) {
    if (layer == start_) return;
    if (layer > start_ + Kind::layers) {
      start_ = layer - Kind::layers;
      fetch();
    }
    CUNFFT_ROLLED
    while (start_ < layer) {
      forEachValue([&](int vector, int patch, int row) {
#pragma unroll
        for (int slot = 1; slot < Kind::layers; ++slot)
          values_[slot - 1][vector][patch][row] = values_[slot][vector][patch][row];
        values_[Kind::layers - 1][vector][patch][row] = {incoming_[vector][patch][row].re,
                                                         incoming_[vector][patch][row].im};
      });
      ++start_;
      fetch();
    }
  }

  /// Each group brings one of the step's nodes.
  __device__ void sample(const SweepLayout& layout, Hit groupHit, int count) const {
    const Sums sums = sumRowsAndLayers(groupHit, count);
    const Hit pair[] = {hitOf(groupHit, 2 * lane_.member), hitOf(groupHit, 2 * lane_.member + 1)};
    const Compute* taps[] = {sweep_.cellTaps(pair[0]), sweep_.cellTaps(pair[1])};
    Compute totals[Kind::vectors];
    // What the lane keeps: the first two of the three rounds over the groups each trade away half of its values.
    const bool second = lane_.group & 1;
    const bool imaginary = lane_.group & 2;
#pragma unroll
    for (int vector = 0; vector < Kind::vectors; ++vector) {
      Compute parts[2];
      for (int part = 0; part < 2; ++part) {
        Compute nodes[2];
        for (int which = 0; which < 2; ++which) {
          nodes[which] = sums.values[vector][0][part][which] * taps[which][0];
          for (int patch = 1; patch < Kind::patches; ++patch) {
            nodes[which] +=
                sums.values[vector][patch][part][which] * taps[which][patch * patchCells * SweepLayout::tapStride];
          }
        }
        parts[part] = trade(nodes[0], nodes[1], second, 4);
      }
      totals[vector] = trade(parts[0], parts[1], imaginary, 8);
      totals[vector] += __shfl_xor_sync(allLanes, totals[vector], 16);
    }

    if (lane_.group >= 4 || 2 * lane_.member + second >= count) return;
    const Hit hit = second ? pair[1] : pair[0];
    const auto fromFirst = [&](int axis) {
      return Kind::dims == 2 ? 0 : sweep_.place[axis] - warpAt<Kind>(axis, hit.cell(axis));
    };
    Compute* parts =
        sharedMemory<Compute>() + 2 * partsIndex<Kind>(layout, hit.row(), fromFirst(1), fromFirst(2)) + imaginary;
    for (int vector = 0; vector < Kind::vectors; ++vector) parts[2 * vector] = totals[vector];
  }

 private:
  /// The last two indices are the part (real or imaginary), and which of nodes `2 · member` and the next.
  struct Sums {
    Compute values[Kind::vectors][Kind::patches][2][2];
  };

  template <class Body>
  __device__ static void forEachValue(const Body& body) {
#pragma unroll
    for (int index = 0; index < 2 * Kind::vectors * Kind::patches; ++index) {
      body(index / Kind::patches % Kind::vectors, index % Kind::patches, index / Kind::patches / Kind::vectors);
    }
  }

  /// The sum over two lanes of `first`, or of `second` in the lane that keeps that.
  __device__ static Compute trade(Compute first, Compute second, bool keepSecond, int laneMask) {
    return (keepSecond ? second : first) + __shfl_xor_sync(allLanes, keepSecond ? first : second, laneMask);
  }

  __device__ static Hit hitOf(Hit groupHit, int node) { return {__shfl_sync(allLanes, groupHit.packed, 4 * node)}; }

  __device__ void fetch() {
    const Complex<Real>* slices[] = {address_.slice(start_ + Kind::layers, 0),
                                     address_.slice(start_ + Kind::layers, 1)};
    forEachValue([&](int vector, int patch, int row) {
      if (vector > 0 && vector >= vectors_) return;
      incoming_[vector][patch][row] =
          readOnly(slices[row] + vector * address_.gridLength() + address_.inSlice(row, patch));
    });
  }

  __device__ Sums sumRowsAndLayers(Hit groupHit, int count) const {
    Sums sums = {};
    if constexpr (Kind::tensor) {
      const auto weights = sweep_.rowWeights(groupHit, start_);
#pragma unroll
      for (int layer = 0; layer < Kind::layers; ++layer) {
        forEachValue([&](int vector, int patch, int row) {
          const Complex<double> value = values_[layer][vector][patch][row];
          const double factor = weights.across(row * rowStep) * weights.along(layer, row * rowStep);
          tensorProduct(sums.values[vector][patch], value.re, value.im, factor);
        });
      }
    } else {
      CUNFFT_ROLLED
      for (int owner = 0; 2 * owner < count; ++owner) {
        for (int which = 0; which < 2; ++which) sumOne(hitOf(groupHit, 2 * owner + which), owner, which, sums);
      }
    }
    return sums;
  }

  /// Leaves a node's sums with the member that would hold them after a matrix product.
  __device__ void sumOne(Hit hit, int owner, int which, Sums& sums) const {
    const auto weights = sweep_.rowWeights(hit, start_);
    Complex<Compute> totals[Kind::vectors][Kind::patches];
    forEachValue([&](int vector, int patch, int row) {
      Complex<Compute> sum = values_[0][vector][patch][row] * weights.along(0, row * rowStep);
#pragma unroll
      for (int layer = 1; layer < Kind::layers; ++layer)
        sum += values_[layer][vector][patch][row] * weights.along(layer, row * rowStep);
      sum = sum * weights.across(row * rowStep);
      Complex<Compute>& total = totals[vector][patch];
      total = row == 0 ? sum : total + sum;
      if (row == 0) return;
      // The owner and its neighbour two away collect the real part, and the other two members the imaginary one.
      Compute mine = trade(total.re, total.im, (lane_.member ^ owner) & 1, 1);
      mine += __shfl_xor_sync(allLanes, mine, 2);
      const Compute other = __shfl_xor_sync(allLanes, mine, 1);
      if (lane_.member != owner) return;
      sums.values[vector][patch][0][which] = mine;
      sums.values[vector][patch][1][which] = other;
    });
  }

  const Lane lane_;
  const Sweep<Kind>& sweep_;
  PatchAddress<Kind, const Complex<Real>, Kind::patches> address_;
  int vectors_;
  Complex<Compute> values_[Kind::layers][Kind::vectors][Kind::patches][2] = {};
  /// The layer after the ring's last, on its way from memory.
  Complex<Real> incoming_[Kind::vectors][Kind::patches][2] = {};
  int start_ = -Kind::layers - 1;
};

template <class Kind>
__device__ Complex<typename Kind::Real> addParts(const Sweep<Kind>& sweep, const SweepLayout& layout, int width,
                                                 Hit hit, int vector) {
  const auto* parts = sharedMemory<Complex<typename Kind::Compute>>() + vector;
  auto total = parts[partsIndex<Kind>(layout, hit.row(), 0, 0)];
  if (!sweep.alone()) {
    const auto lastWarp = [&](int axis) {
      return warpAt<Kind>(axis, hit.cell(axis) + width - 1) - warpAt<Kind>(axis, hit.cell(axis));
    };
    CUNFFT_ROLLED
    for (int warp1 = 0; warp1 <= lastWarp(1); ++warp1) {
      CUNFFT_ROLLED
      for (int warp2 = warp1 == 0 ? 1 : 0; warp2 <= lastWarp(2); ++warp2)
        total += parts[partsIndex<Kind>(layout, hit.row(), warp1, warp2)];
    }
  }
  return {static_cast<typename Kind::Real>(total.re), static_cast<typename Kind::Real>(total.im)};
}

template <class Kind>
__global__ void __maxnreg__(Kind::registersFor(Kind::layers + 1))
    interpolateSweepKernel(const __grid_constant__ SweepParameters<typename Kind::Compute> parameters) {
  if constexpr (compilingTensorKernels || !Kind::tensor) {
    using Value = Complex<typename Kind::Real>;
    const auto& [tiling, layout, nodes, arrays, taps] = parameters;
    const Lane lane;
    const Sweep<Kind> sweep(parameters, lane.member, lane.group);

    for (int64_t index = blockIndex(); index < Task<Kind::vectors>::count(nodes, arrays); index += blockCount()) {
      const Task<Kind::vectors> task(nodes, arrays, index);
      Value* samples = static_cast<Value*>(arrays.samples) + task.firstVector * nodes.nodeCount;
      ValueRing<Kind> ring(sweep, tiling, task.item,
                           static_cast<const Value*>(arrays.grids) + task.firstVector * volume(tiling.grid),
                           task.vectors);

      for (uint32_t done = 0; done < task.item.count; done += layout.roundNodes) {
        const int roundCount = min(static_cast<int>(task.item.count - done), layout.roundNodes);
        const uint32_t place = done + threadIdx.x;
        Hit mine{};
        if (sweep.stages()) mine = sweep.stage(nodes, task.node(place), task.node(place + layout.roundNodes));
        const uint32_t target = __ldcs(nodes.order + task.node(place));
        __syncthreads();  // The round is staged, and the last one's parts are read.
        sweep.template walk<stepNodes>(
            roundCount, lane.group, [&](int layer) { ring.moveTo(layer); },
            [&](Hit hit, int count) { ring.sample(parameters.layout, hit, count); });
        __syncthreads();  // Every warp has left its parts.
        for (int vector = 0; vector < Kind::vectors; ++vector) {
          if (threadIdx.x >= roundCount || vector >= task.vectors) break;
          samples[vector * nodes.nodeCount + target] = addParts(sweep, layout, tiling.width, mine, vector);
        }
      }
    }
  }
}

}  // namespace

void interpolateSweep(CudaDevice& device, const SortedCall& call) {
  withSweepKind(call, [&]<class Kind>(Kind) {
    launchSweep<Kind>(device, "interpolateSweep", interpolateSweepKernel<Kind>, Direction::forward, call);
  });
}

}  // namespace cunfft
