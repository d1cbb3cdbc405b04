#pragma once

#include "cunfft/operations/radio/w_order.h"

namespace cunfft {

/// The visibilities' side of w-stacking: a range of slots, sorted for the grid. Samples are complex, and weights real,
/// with one for each of its slots. A cached slab serves many jobs, so each call names its context.
class Slab {
 public:
  /// A gridder takes at most `longestRun` nodes.
  Slab(Context& context, const StackDesign& design, const Sky& sky, const WOrder& order, Range slots,
       int64_t longestRun);

  Range slots() const { return slots_; }
  /// Those that its visibilities reach, ascending.
  const std::vector<int64_t>& planes() const { return planes_; }
  /// For each row of a plane's grid, whether its visibilities may reach it.
  std::vector<bool> usedRows(int64_t plane, const Geometry& geometry) const;
  /// That of its busiest plane.
  Crowding crowding() const;
  const char* kernel() const { return runs_.front().gridder->name(); }
  size_t bytes() const;

  /// What `spread` and `interpolate` need for their `scratch`.
  size_t scratchBytes() const { return longestRun_ * complexBytes(arithmetic_); }
  /// Overwrites the grid.
  void spread(Context& context, int64_t plane, const Buffer& samples, const Buffer& scratch, void* grid) const;
  /// Adds the plane's share to the samples.
  void interpolate(Context& context, int64_t plane, const void* grid, const Buffer& scratch,
                   const Buffer& samples) const;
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

  std::span<const Run> runsOf(int64_t plane) const;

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
