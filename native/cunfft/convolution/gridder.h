#pragma once

#include "cunfft/device/context.h"
#include "cunfft/device/nodes.h"
#include "cunfft/grid/geometry.h"

namespace cunfft {

/// The part of a grid that some nodes reach, in a back end's own terms.
struct Occupancy;

/// Rows of samples, and one real row of weights for them all, or null.
struct SampleRows {
  const void* samples;
  const void* weights;
  int64_t count;
  int vectors;
};

/// Moves values between the nodes and the oversampled grids. Samples are `vectors` complex rows in the caller's order.
/// The grids' layout is the back end's own. The plan times these calls.
/// A cached gridder serves many jobs, so each call names its context.
class Gridder {
 public:
  using Adder = std::function<void(void* sums)>;

  virtual ~Gridder() = default;

  /// Replaces the nodes with as many new ones.
  virtual void setNodes(Context& context, const Nodes& nodes) = 0;
  virtual Crowding crowding() = 0;
  /// Overwrites the grids.
  void spread(Context& context, const SampleRows& rows, void* grids);
  /// Overwrites the grids with the sum of what `add` spreads, by any gridders of this geometry. It spreads no more than
  /// `all`, each sample once.
  virtual void spreadTogether(Context& context, const SampleRows& all, void* grids, const Adder& add) const {
    context.clear(grids, all.vectors * gridBytes());
    add(grids);
  }
  /// Adds to the sums that an `Adder` was given.
  virtual void spreadOnto(Context& context, const void* samples, const void* weights, void* sums, int vectors) = 0;
  /// Null unless `interpolate` and `spreadOccupied` leave a part of the grids alone, which the FFT may then skip.
  virtual const Occupancy* occupancy() const { return nullptr; }
  /// Overwrites the part of the grids that `occupancy` names.
  virtual void spreadOccupied(Context& context, const SampleRows& rows, void* grids) { spread(context, rows, grids); }
  virtual void interpolate(Context& context, const void* grids, void* samples, int vectors) = 0;

  /// How far past a window, along the first axis, `interpolate` may read. Those cells get a tap of 0, but must hold the
  /// grid's values all the same: a NaN would survive it, and a large value would set the scale of its neighbours.
  virtual int overreach() const { return 0; }

  virtual const char* name() const = 0;
  /// False if `setNodes` only keeps the nodes.
  virtual bool sorts() const = 0;
  /// The device's memory that it keeps between calls.
  virtual size_t bytes() const = 0;

  /// Each sorted node's place among the samples, in the device's memory. Null if `withOrder` is not on offer.
  virtual const uint32_t* order() const { return nullptr; }
  /// A gridder that shares these sorted nodes, and finds their samples at other places. The caller keeps `order` alive.
  virtual std::unique_ptr<Gridder> withOrder(uint32_t* /*order*/) const { return nullptr; }

 private:
  /// Of one vector.
  virtual size_t gridBytes() const = 0;
};

}  // namespace cunfft
