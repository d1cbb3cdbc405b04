#include "cunfft/plan/gridder_cpu.h"

#include <algorithm>

#include "cunfft/device/for_each.h"

namespace cunfft {
namespace {

template <class Real>
class CpuGridder final : public Gridder {
 public:
  CpuGridder(Device& device, const Geometry& geometry)
      : device_(device), geometry_(geometry), taps_(geometry.window->taps.as<Real>()) {}

  void setNodes(const Nodes& nodes) override { nodes_ = nodes; }

  // A cell is reached from at most two bins an axis, and one more where the last bin is short.
  Crowding crowding() override {
    Shape bins = {1, 1, 1};
    for (int axis = 0; axis < geometry_.dims; ++axis)
      bins[axis] = std::max<int64_t>(1, geometry_.grid[axis] / taps_.width);
    std::vector<int32_t> counts(volume(bins));
    for (int64_t node = 0; node < nodes_.view.count; ++node) {
      int64_t bin = 0;
      for (int axis = 0; axis < geometry_.dims; ++axis) {
        bin = bin * bins[axis] + std::min(locate(node, axis).firstCell / taps_.width, bins[axis] - 1);
      }
      ++counts[bin];
    }
    const int64_t nodes = std::min(nodes_.view.count, int64_t{std::ranges::max(counts)} << geometry_.dims);
    return {nodes, nodes};
  }

  // Each thread owns a slab of the slowest axis.
  void spread(const void* samples, const void* weights, void* grids, int vectors) override {
    const int64_t cells = volume(geometry_.grid);
    const int64_t count = nodes_.view.count;
    device_.clear(grids, vectors * cells * sizeof(Value));
    const int slabs = device_.threads().size();
    device_.threads().run(slabs, [&](int64_t slab, int) {
      for (int64_t node = 0; node < count; ++node) {
        const Real weight = weights ? static_cast<const Real*>(weights)[node] : 1;
        visit(node, slab, slabs, [&](int64_t cell, Real tap) {
          for (int vector = 0; vector < vectors; ++vector) {
            static_cast<Value*>(grids)[vector * cells + cell] +=
                static_cast<const Value*>(samples)[vector * count + node] * (weight * tap);
          }
        });
      }
    });
  }

  void interpolate(const void* grids, void* samples, int vectors) override {
    const int64_t cells = volume(geometry_.grid);
    const int64_t count = nodes_.view.count;
    forEach(
        device_, "interpolate", count * vectors,
        [&](int64_t index) {
          const Value* grid = static_cast<const Value*>(grids) + index / count * cells;
          Value sum{};
          visit(index % count, 0, 1, [&](int64_t cell, Real tap) { sum += grid[cell] * tap; });
          static_cast<Value*>(samples)[index] = sum;
        },
        1024);
  }

  const char* name() const override { return "general"; }
  bool sorts() const override { return false; }
  size_t bytes() const override { return nodes_.storage ? nodes_.storage->bytes() : 0; }

 private:
  using Value = Complex<Real>;

  Position locate(int64_t node, int axis) const {
    return nodes_.view.locate(node, axis, geometry_.grid[axis], taps_.width);
  }

  template <class Visit>
  void visit(int64_t node, int64_t slab, int64_t slabs, const Visit& onCell) const {
    const Shape& grid = geometry_.grid;
    Real taps[maxDims][Taps<Real>::maxWidth] = {{1}, {1}, {1}};
    int64_t cells[maxDims][Taps<Real>::maxWidth] = {};
    int widths[maxDims] = {1, 1, 1};
    for (int axis = 0; axis < geometry_.dims; ++axis) {
      const Position position = locate(node, axis);
      const Real offsets[1] = {static_cast<Real>(position.offset)};
      taps_.evaluate(offsets, [&](int, int tap, Real value) { taps[axis][tap] = value; });
      widths[axis] = taps_.width;
      for (int tap = 0; tap < taps_.width; ++tap) {
        const int64_t cell = position.firstCell + tap;
        cells[axis][tap] = cell < grid[axis] ? cell : cell - grid[axis];
      }
    }
    const int64_t first = grid[0] * slab / slabs;
    const int64_t end = grid[0] * (slab + 1) / slabs;
    for (int z = 0; z < widths[0]; ++z) {
      if (cells[0][z] < first || cells[0][z] >= end) continue;
      for (int y = 0; y < widths[1]; ++y) {
        const int64_t row = (cells[0][z] * grid[1] + cells[1][y]) * grid[2];
        for (int x = 0; x < widths[2]; ++x) onCell(row + cells[2][x], taps[0][z] * taps[1][y] * taps[2][x]);
      }
    }
  }

  Device& device_;
  Geometry geometry_;
  Taps<Real> taps_;
  Nodes nodes_;
};

}  // namespace

std::unique_ptr<Gridder> makeCpuGridder(Device& device, const Geometry& geometry, const Workload&) {
  return withReal(geometry.arithmetic, [&]<class Real>(Real) -> std::unique_ptr<Gridder> {
    return std::make_unique<CpuGridder<Real>>(device, geometry);
  });
}

}  // namespace cunfft
