#pragma once

// Reading an item's nodes ahead of their use, so that the wait for memory overlaps the work on the round before.

#include "cunfft/plan/convolution_cuda.h"
#include "cunfft/sort/position_cuda.cuh"

namespace cunfft {

/// One block's work: an item, for up to `Vectors` vectors of the batch.
template <int Vectors>
struct Task {
  Item item;
  int firstVector;
  int vectors;

  __device__ static int64_t count(const SortedView& nodes, const Arrays& arrays) {
    return nodes.itemCount * ((arrays.vectors + Vectors - 1) / Vectors);
  }

  __device__ Task(const SortedView& nodes, const Arrays& arrays, int64_t index, int sampleBytes) {
    const auto group = static_cast<int>(index < nodes.itemCount ? 0 : index / nodes.itemCount);
    item = nodes.items[index - group * nodes.itemCount];
    firstVector = group * Vectors;
    vectors = Vectors == 1 ? 1 : min(Vectors, arrays.vectors - firstVector);
    if (nodes.cachedNodes > 0) prefetchSamples(nodes, arrays, sampleBytes);
  }

 private:
  /// Each task asks the cache for its share of the samples that the next chunk or vectors will touch at random.
  /// Reading them in order is faster, and a partial write to a sector that the cache lacks is very slow.
  __device__ void prefetchSamples(const SortedView& nodes, const Arrays& arrays, int sampleBytes) const {
    constexpr int sectorBytes = 32;
    const int64_t ahead = nodes.cachedNodes < nodes.nodeCount ? nodes.cachedNodes : Vectors * nodes.nodeCount;
    const int64_t end = arrays.vectors * nodes.nodeCount * sampleBytes;
    CUNFFT_ROLLED
    for (int vector = firstVector; vector < firstVector + Vectors; ++vector) {
      const int64_t start = (vector * nodes.nodeCount + item.first + ahead) * sampleBytes;
      const auto bytes = static_cast<int>(std::clamp<int64_t>(end - start, 0, item.count * sampleBytes));
      CUNFFT_ROLLED
      for (int at = threadIdx.x * sectorBytes; at < bytes; at += blockDim.x * sectorBytes) {
        prefetch(static_cast<const std::byte*>(arrays.samples) + start + at);
      }
    }
  }
};

/// A real sample fills both parts.
template <class Real>
__device__ Complex<Real> readSample(const Arrays& arrays, int realsPerCell, int64_t index) {
  if (realsPerCell == 2) return readOnly(static_cast<const Complex<Real>*>(arrays.samples) + index);
  const Real value = __ldg(static_cast<const Real*>(arrays.samples) + index);
  return {value, value};
}

/// One thread's nodes of an item, one a round, with their samples. The caller's index is read two rounds ahead,
/// since the samples' addresses depend on it.
template <class Real, int Dims, int Vectors>
class SampleFeed {
 public:
  StoredPosition<Dims> position;

  /// A thread past `roundNodes` gets no nodes.
  __device__ SampleFeed(const Tiling& tiling, const SortedView& nodes, const Arrays& arrays, const Task<Vectors>& task,
                        uint32_t roundNodes)
      : tiling_(tiling),
        nodes_(nodes),
        arrays_(arrays),
        task_(task),
        step_(roundNodes),
        next_(task.item.first + threadIdx.x),
        end_(threadIdx.x < roundNodes ? task.item.first + task.item.count : 0) {
    if (next_ < end_) index_ = __ldcs(nodes.order + next_);
    fetch();
  }

  /// Zero for a vector past the task's last.
  template <class Compute>
  __device__ Complex<Compute> weightedSample(int vector) const {
    const Complex<Real> value = arrays_.weights ? samples_[vector] * weight_ : samples_[vector];
    return {value.re, value.im};
  }

  /// Starts to read the next round's node.
  __device__ void fetch() {
    if (next_ < end_) {
      position.load(tiling_, nodes_, next_);
      for (int vector = 0; vector < Vectors; ++vector) {
        if (vector >= task_.vectors) break;
        samples_[vector] =
            readSample<Real>(arrays_, tiling_.realsPerCell, (task_.firstVector + vector) * nodes_.nodeCount + index_);
      }
      if (arrays_.weights) weight_ = __ldg(static_cast<const Real*>(arrays_.weights) + index_);
    }
    next_ += step_;
    if (next_ < end_) index_ = __ldcs(nodes_.order + next_);
  }

 private:
  const Tiling& tiling_;
  const SortedView& nodes_;
  const Arrays& arrays_;
  const Task<Vectors>& task_;
  uint32_t step_;
  uint32_t next_;
  uint32_t end_;
  uint32_t index_ = 0;
  Complex<Real> samples_[Vectors] = {};
  Real weight_ = 1;
};

}  // namespace cunfft
