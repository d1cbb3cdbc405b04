#pragma once

#include "cunfft/operations/radio/w_order.h"

namespace cunfft {

/// The grids of some planes that follow each other.
struct PlaneGrids {
  Range planes;
  std::byte* grids;
  size_t bytesEach;

  std::byte* of(int64_t plane) const { return grids + (plane - planes.first) * bytesEach; }
};

/// The visibilities' side of w-stacking: a range of slots, sorted for the grid. Samples are complex, and weights real,
/// with one for each of its slots. A cached slab serves many jobs, so each call names its context.
class Slab {
 public:
  /// A gridder takes at most `longestRun` nodes, and is made for so many planes at once.
  Slab(Context& context, const StackDesign& design, const Sky& sky, const WOrder& order, Range slots,
       int64_t longestRun, int planesAtOnce);

  Range slots() const { return slots_; }
  /// Those that its visibilities reach, ascending.
  const std::vector<int64_t>& planes() const { return planes_; }
  /// The same in groups of at most `most` that follow each other.
  std::vector<Range> planeGroups(int most) const;
  /// For each row of a plane's grid, whether its gridders may touch it.
  std::vector<bool> usedRows(int64_t plane, const Geometry& geometry) const;
  /// That of its busiest plane.
  Crowding crowding() const;
  const char* kernel() const { return runs_.front().gridder->name(); }
  size_t bytes() const;

  /// What `spread` and `interpolate` need for their `scratch`.
  size_t scratchBytes(int planesAtOnce) const {
    return std::min({planesAtOnce, width_, mostPlanesInCall}) * longestRun_ * complexBytes(arithmetic_);
  }
  /// Overwrites the grids. A repeatable job must give one plane.
  void spread(Context& context, const Buffer& samples, const Buffer& scratch, const PlaneGrids& grids) const;
  /// Adds the planes' shares to the samples.
  void interpolate(Context& context, const PlaneGrids& grids, const Buffer& scratch, const Buffer& samples) const;
  /// predicted = measured − weights · predicted, or without `measured`, weights · predicted. Null weights are 1.
  void compare(Context& context, const void* measured, const void* weights, const Buffer& predicted) const;

 private:
  /// Slots of one bin that share a gridder. They count from the slab's first.
  struct Run {
    int64_t bin;
    Range slots;
    std::unique_ptr<Gridder> gridder;
    /// A bit for each band of the grid's rows that has one of its nodes.
    uint64_t bands = 0;
  };

  /// Those that reach any of the planes.
  std::span<const Run> runsOf(Range planes) const;
  /// Calls `serve(run, firstPlane, taps)` for each call of a gridder that the planes take.
  template <class Real, class Serve>
  void forEachCall(Range planes, const Serve& serve) const;

  Precision arithmetic_;
  int width_;
  std::shared_ptr<const Window> wWindow_;
  Range slots_;
  std::vector<Run> runs_;
  int64_t longestRun_ = 0;
  std::vector<int64_t> planes_;
  /// Each slot's w, from the middle of its bin.
  Buffer offsets_;
};

}  // namespace cunfft
