// Spreading in 2D and 3D. In each patch of each layer of its warp's ring, a lane owns reals `group` and `group + 8` in
// rows `2 · member` and the next. Four nodes at a time add (cell tap · sample) ⊗ (row tap · layer tap) to every layer.
// When the nodes have moved on, the first layer goes to the grid by global atomics, and the ring shifts.

#include "cunfft/plan/sweep_cuda.cuh"
#include "cunfft/sort/feed_cuda.cuh"

namespace cunfft {
namespace {

constexpr int stepNodes = 4;

template <class Kind>
class SumRing {
 public:
  using Real = typename Kind::Real;
  using Compute = typename Kind::Compute;

  __device__ SumRing(const Sweep<Kind>& sweep, const Tiling& tiling, const Item& item, Real* grid)
      : sweep_(sweep),
        address_(tiling, item, sweep.corner, grid, tiling.realsPerCell, 2 * Lane{}.member, 1, Lane{}.group),
        halfPatchTaps_(kept(SweepLayout::tapStride * patchReals / 2 / tiling.realsPerCell)),
        partAt_(kept<int>(Lane{}.group % 2 * sizeof(Compute))) {}

  __device__ void moveTo(int layer) {
    if (layer == start_) return;
    CUNFFT_ROLLED
    for (const int end = min(layer, filledTo_); start_ < end; ++start_) flushFirst();
    start_ = layer;
    filledTo_ = layer + Kind::layers;
  }

  __device__ void flushAll() { moveTo(filledTo_); }

  /// Each member of a group brings one of the step's nodes.
  __device__ void add(Hit hit, int count) {
    if constexpr (Kind::tensor) {
      const Strengths strengths = strengthsOf(hit);
      const auto weights = sweep_.rowWeights(hit, start_);
      Compute factors[Kind::layers];
      for (int layer = 0; layer < Kind::layers; ++layer) factors[layer] = weights.across(0) * weights.along(layer, 0);
      forEachPatch([&](int layer, int vector, int patch) {
        const auto& left = strengths.values[vector];
        tensorProduct(sums_[layer][vector][patch], left[2 * patch], left[2 * patch + 1], factors[layer]);
      });
    } else {
      CUNFFT_ROLLED
      for (int node = 0; node < count; ++node) addOne(Hit{__shfl_sync(allLanes, hit.packed, node)});
    }
  }

 private:
  /// A node's sample times its tap, at each of the lane's reals.
  struct Strengths {
    Compute values[Kind::vectors][2 * Kind::patches];
  };

  template <class Body>
  __device__ static void forEachPatch(const Body& body) {
#pragma unroll
    for (int index = 0; index < Kind::layers * Kind::vectors * Kind::patches; ++index) {
      body(index / Kind::patches / Kind::vectors, index / Kind::patches % Kind::vectors, index % Kind::patches);
    }
  }

  __device__ Strengths strengthsOf(Hit hit) const {
    const Compute* taps = sweep_.cellTaps(hit);
    const Compute* samples =
        &sharedAt<Compute>(dotBytes(hit.packed, Kind::vectors * sizeof(Complex<Compute>), partAt_));
    Strengths strengths;
    for (int vector = 0; vector < Kind::vectors; ++vector) {
      for (int half = 0; half < 2 * Kind::patches; ++half) {
        strengths.values[vector][half] = taps[half * halfPatchTaps_] * samples[2 * vector];
      }
    }
    return strengths;
  }

  __device__ void addOne(Hit hit) {
    const Strengths strengths = strengthsOf(hit);
    const auto weights = sweep_.rowWeights(hit, start_);
    forEachPatch([&](int layer, int vector, int patch) {
      for (int half = 0; half < 2; ++half) {
        for (int row = 0; row < 2; ++row) {
          const Compute strength = strengths.values[vector][2 * patch + half] * weights.across(row);
          sums_[layer][vector][patch][half][row] += strength * weights.along(layer, row);
        }
      }
    });
  }

  __device__ void flushFirst() {
    Real* const slices[] = {address_.slice(start_, 0), address_.slice(start_, 1)};
    forEachPatch([&](int layer, int vector, int patch) {
      for (int half = 0; half < 2; ++half) {
        for (int row = 0; row < 2; ++row) {
          Compute& sum = sums_[layer][vector][patch][half][row];
          // Skipping zeros spares sparse nodes most of their traffic, and keeps off the vectors past the batch's end.
          if (layer == 0) {
            addUnlessZero(slices[row] + vector * address_.gridLength() + address_.inSlice(row, 2 * patch + half),
                          static_cast<Real>(sum));
          }
          sum = layer + 1 < Kind::layers ? sums_[(layer + 1) % Kind::layers][vector][patch][half][row] : 0;
        }
      }
    });
  }

  const Sweep<Kind>& sweep_;
  PatchAddress<Kind, Real, 2 * Kind::patches> address_;
  int halfPatchTaps_;
  /// The offset of the part of a sample, real or imaginary, that the lane's reals take.
  int partAt_;
  /// The last two indices are the lane's real and its row.
  Compute sums_[Kind::layers][Kind::vectors][Kind::patches][2][2] = {};
  /// The ring's first layer within the segment, and the end of those that may be other than zero.
  int start_ = -1;
  int filledTo_ = -1;
};

template <class Kind>
__global__ void __maxnreg__(Kind::registersFor(Kind::layers))
    spreadSweepKernel(const __grid_constant__ SweepParameters<typename Kind::Compute> parameters) {
  if constexpr (compilingTensorKernels || !Kind::tensor) {
    using Real = typename Kind::Real;
    using Compute = typename Kind::Compute;
    const auto& [tiling, layout, nodes, arrays, taps] = parameters;
    const Lane lane;
    const Sweep<Kind> sweep(parameters, Kind::tensor ? lane.group : 2 * lane.member,
                            lane.group >> (tiling.realsPerCell - 1));

    for (int64_t index = blockIndex(); index < Task<Kind::vectors>::count(nodes, arrays); index += blockCount()) {
      const Task<Kind::vectors> task(nodes, arrays, index);
      SampleFeed<Real, Kind::vectors> feed(nodes, arrays, task, tiling.realsPerCell, layout.roundNodes);
      SumRing<Kind> ring(
          sweep, tiling, task.item,
          static_cast<Real*>(arrays.grids) + task.firstVector * volume(tiling.grid) * tiling.realsPerCell);

      for (uint32_t done = 0; done < task.item.count; done += layout.roundNodes) {
        const int roundCount = min(static_cast<int>(task.item.count - done), layout.roundNodes);
        if (sweep.stages()) {
          const uint32_t nextPlace = done + threadIdx.x + layout.roundNodes;
          sweep.stage(nodes, task.node(done + threadIdx.x), task.node(nextPlace));
          for (int vector = 0; vector < Kind::vectors; ++vector) {
            sharedMemory<Complex<Compute>>()[threadIdx.x * Kind::vectors + vector] =
                feed.template weightedSample<Compute>(vector);
          }
          feed.fetch(nextPlace);
        }
        __syncthreads();  // The round is staged.
        sweep.template walk<stepNodes>(
            roundCount, lane.member, [&](int layer) { ring.moveTo(layer); },
            [&](Hit hit, int count) { ring.add(hit, count); });
        __syncthreads();  // Every warp is done with it.
      }
      ring.flushAll();
    }
  }
}

}  // namespace

void spreadSweep(CudaDevice& device, const SortedCall& call) {
  withSweepKind(call, [&]<class Kind>(Kind) {
    launchSweep<Kind>(device, "spreadSweep", spreadSweepKernel<Kind>, Direction::adjoint, call);
  });
}

}  // namespace cunfft
