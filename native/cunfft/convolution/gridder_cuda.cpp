#include "cunfft/convolution/gridder_cuda.h"

#include "cunfft/convolution/convolution_cuda.h"
#include "cunfft/convolution/exact_sums_cuda.h"

namespace cunfft {
namespace {

class CudaGridder : public Gridder {
 public:
  explicit CudaGridder(const Geometry& geometry) : geometry_(geometry) {}

  void spreadTogether(Context& context, const SampleRows& all, void* grids, const Adder& add) const override {
    if (context.repeatable) return sumExactly(context, geometry_, all, grids, add);
    Gridder::spreadTogether(context, all, grids, add);
  }

 protected:
  int64_t exactReals(const Context& context, int vectors) const {
    return context.repeatable ? vectors * gridBytes() / realBytes(geometry_.arithmetic) : 0;
  }

  Geometry geometry_;

 private:
  size_t gridBytes() const override { return bytesOfGrid(geometry_); }
};

class UnsortedGridder final : public CudaGridder {
 public:
  using CudaGridder::CudaGridder;

  void setNodes(Context& /*context*/, const Nodes& nodes) override { nodes_ = nodes; }
  Crowding crowding() override { return {nodes_.view.count, nodes_.view.count}; }

  void spreadOnto(Context& context, const void* samples, const void* weights, void* sums, int vectors) override {
    spreadGeneral(CudaContext::of(context), geometry_, nodes_.view,
                  {const_cast<void*>(samples), weights, sums, vectors, 0, exactReals(context, vectors)});
  }

  void interpolate(Context& context, const void* grids, void* samples, int vectors) override {
    interpolateGeneral(CudaContext::of(context), geometry_, nodes_.view,
                       {samples, nullptr, const_cast<void*>(grids), vectors});
  }

  const char* name() const override { return "general"; }
  bool sorts() const override { return false; }
  size_t bytes() const override { return nodes_.storage ? nodes_.storage->bytes() : 0; }

 private:
  Nodes nodes_;
};

class SortedGridder final : public CudaGridder {
 public:
  SortedGridder(const Geometry& geometry, const Tiling& tiling) : CudaGridder(geometry), tiling_(tiling) {}

  void setNodes(Context& context, const Nodes& nodes) override {
    sorted_.reset();
    sorted_ = std::make_shared<const SortedNodes>(CudaContext::of(context), tiling_, nodes.view);
    view_ = sorted_->view();
  }

  Crowding crowding() override {
    // A cell is reached from a few layers of a few columns, none fuller than the fullest.
    const int64_t layers = 1 + ceilDiv(tiling_.width - 1, 1 << tiling_.layerShift);
    int64_t columns = 1;
    for (int axis = 1; axis < tiling_.dims; ++axis) columns *= 1 + ceilDiv(tiling_.width - 1, tiling_.binCells[axis]);
    const int64_t nodes =
        std::min(sorted_->view().nodeCount, sorted_->fullestLayer() * layers * columns * tiling_.chunks);
    // Each item sums its own nodes, on tensor cores 8 at a time, and then adds to the grid once.
    const int64_t items = 2 * columns * tiling_.chunks + 2 * nodes / tiling_.maxItemNodes;
    const int64_t inItem = std::min<int64_t>(sorted_->fullestLayer() * layers, tiling_.maxItemNodes);
    return {nodes, items + (tiling_.usesHalves() ? inItem / 8 : inItem)};
  }

  void spreadOnto(Context& context, const void* samples, const void* weights, void* sums, int vectors) override {
    const Arrays arrays{const_cast<void*>(samples),
                        weights,
                        sums,
                        static_cast<int>(tiling_.vectorsIn(vectors)),
                        tiling_.paired ? vectors : 0,
                        exactReals(context, vectors)};
    const SortedCall call{geometry_, tiling_, view_, arrays};
    tiling_.dims == 1 ? spreadLine(CudaContext::of(context), call) : spreadSweep(CudaContext::of(context), call);
  }

  void interpolate(Context& context, const void* grids, void* samples, int vectors) override {
    const SortedCall call{geometry_, tiling_, view_, {samples, nullptr, const_cast<void*>(grids), vectors}};
    tiling_.dims == 1 ? interpolateLine(CudaContext::of(context), call)
                      : interpolateSweep(CudaContext::of(context), call);
  }

  /// A sweep reads its whole ring of layers, and a window may lie anywhere in that.
  int overreach() const override {
    return tiling_.dims == 1 ? 0 : (tiling_.ringLayers << tiling_.layerShift) - tiling_.width;
  }

  const char* name() const override {
    return tiling_.dims == 1 ? "line" : tiling_.onTensorCores ? "sweep-tensor" : "sweep-fma";
  }
  bool sorts() const override { return true; }
  size_t bytes() const override { return sorted_ ? sorted_->bytes() : 0; }

  const uint32_t* order() const override { return view_.order; }
  std::unique_ptr<Gridder> withOrder(uint32_t* order) const override {
    auto other = std::make_unique<SortedGridder>(*this);
    other->view_.order = order;
    return other;
  }

 private:
  Tiling tiling_;
  std::shared_ptr<const SortedNodes> sorted_;
  SortedView view_{};
};

}  // namespace

std::unique_ptr<Gridder> makeCudaGridder(const Geometry& geometry, const std::optional<Tiling>& tiling) {
  if (tiling) return std::make_unique<SortedGridder>(geometry, *tiling);
  return std::make_unique<UnsortedGridder>(geometry);
}

}  // namespace cunfft
