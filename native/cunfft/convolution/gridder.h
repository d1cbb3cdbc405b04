#pragma once

#include "cunfft/device/context.h"
#include "cunfft/device/nodes.h"
#include "cunfft/grid/geometry.h"

namespace cunfft {

/// Moves values between the nodes and the oversampled grids. Samples are `vectors` complex rows in the caller's order.
/// The grids' layout is the back end's own. The plan times these calls.
/// A cached gridder serves many jobs, so each call names its context.
class Gridder {
 public:
  virtual ~Gridder() = default;

  /// Replaces the nodes with as many new ones.
  virtual void setNodes(Context& context, const Nodes& nodes) = 0;
  virtual Crowding crowding() = 0;
  /// Overwrites the grids. `weights` is one real row, or null.
  void spread(Context& context, const void* samples, const void* weights, void* grids, int vectors) {
    context.clear(grids, vectors * gridBytes());
    spreadOnto(context, samples, weights, grids, vectors);
  }
  /// Adds to the grids, which several gridders of one geometry may so share.
  virtual void spreadOnto(Context& context, const void* samples, const void* weights, void* grids, int vectors) = 0;
  virtual void interpolate(Context& context, const void* grids, void* samples, int vectors) = 0;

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
