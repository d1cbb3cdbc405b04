// From the grid to the modes, the passes take the last axis first. Each keeps only its axis's modes, at the start of
// the line that it read, so the next has fewer lines. The last pass writes the caller's array. To the grid is the
// reverse.

#include <bit>

#include "cunfft/device/for_each.h"
#include "cunfft/fft/fourier_cuda.h"
#include "cunfft/window/roll_off.h"

namespace cunfft {
namespace {

/// The spectrum of a real grid is kept for k ≥ 0 on the last axis, and for ±k on the others; the rest is its mirror
/// image.
template <class Real>
void unfoldSpectrum(Device& device, const Geometry& geometry, Shape strides, int64_t vectorStride,
                    const Complex<Real>* half, Complex<Real>* modes, int vectors, ModeOrder order) {
  const int last = geometry.dims - 1;
  const Shape shape = geometry.modes;
  const auto rowLength = static_cast<uint32_t>(shape[last]);
  const auto middle = static_cast<uint32_t>(last == 2 ? shape[1] : 1);
  // A task is a cell of a row padded to a power of two, which spares a division of 64 bits.
  const int shift = std::bit_width(rowLength - 1);
  forEach(device, "unfoldSpectrum", vectors * shape[0] * middle << shift, [=] __device__(int64_t task) {
    const auto row = static_cast<uint32_t>(task >> shift);
    const auto column = static_cast<uint32_t>(task & ((1 << shift) - 1));
    if (column >= rowLength) return;
    const int64_t frequency = frequencyAt(column, rowLength, order);
    const int side = frequency < 0 ? -1 : 1;
    const auto place = [&](int axis, uint32_t index) {
      return (side * frequencyAt(index, shape[axis], order) + shape[axis] / 2) * strides[axis];
    };
    const uint32_t plane = row / middle;
    const auto planes = static_cast<uint32_t>(shape[0]);
    const Complex<Real> value = half[plane / planes * vectorStride + place(0, plane % planes) +
                                     (last == 2 ? place(1, row % middle) : 0) + side * frequency];
    modes[int64_t{row} * rowLength + column] = {value.re, side * value.im};
  });
}

Shape stridesOf(const Shape& shape) { return {shape[1] * shape[2], shape[2], 1}; }

class PrunedFourier final : public Fourier {
 public:
  PrunedFourier(CudaDevice& device, const Geometry& geometry, const std::vector<Schedule>& schedules)
      : device_(device), geometry_(geometry), room_(geometry.grid) {
    for (const Schedule& schedule : schedules) passes_.emplace_back(device, schedule, geometry.arithmetic);
    for (int axis = 0; axis < geometry.dims; ++axis) rollOffs_.push_back(rollOffTable(device, geometry, axis));
    if (geometry.realSamples) room_[geometry.dims - 1] /= 2;
  }

  size_t gridBytes(int vectors) const override { return vectors * bytesOfGrid(geometry_); }

  size_t bytes() const override {
    size_t total = 0;
    for (const Pass& pass : passes_) total += pass.bytes();
    for (const Buffer& table : rollOffs_) total += table.bytes();
    return total;
  }

  void toModes(void* grids, void* modes, int vectors, Convention convention) override {
    device_.time(Step::fft, [&] {
      for (const auto& [pass, work] : route(grids, modes, vectors, convention)) pass->run(work);
      if (!geometry_.realSamples) return;
      withReal(geometry_.arithmetic, [&]<class Real>(Real) {
        unfoldSpectrum(device_, geometry_, stridesOf(room_), volume(room_), static_cast<const Complex<Real>*>(grids),
                       static_cast<Complex<Real>*>(modes), vectors, convention.order);
      });
    });
  }

  void toGrids(const void* modes, void* grids, int vectors, Convention convention) override {
    auto legs = route(grids, const_cast<void*>(modes), vectors, convention);
    std::reverse(legs.begin(), legs.end());
    if (splits()) std::swap(legs[0].second.splitLength, legs[1].second.splitLength);
    device_.time(Step::fft, [&] {
      for (auto& [pass, work] : legs) {
        std::swap(work.source, work.target);
        pass->run(work);
      }
    });
  }

 private:
  using Route = std::vector<std::pair<const Pass*, PassWork>>;

  bool splits() const { return std::ssize(passes_) > geometry_.dims; }

  /// Makes a side the modes of an axis.
  void keepModes(Side& side, int axis, Convention convention) const {
    const auto modes = static_cast<int>(geometry_.modes[axis]);
    Band& band = side.band;
    band = {static_cast<int>(geometry_.grid[axis]),
            1,
            -(modes / 2),
            (modes - 1) / 2,
            modes / 2,
            modes / 2,
            rollOffs_[axis].data()};
    if (geometry_.realSamples) {
      band.highest = modes / 2;
      if (axis == geometry_.dims - 1) band.lowest = band.positiveOffset = 0;
    } else if (convention.order == ModeOrder::fft) {
      band.negativeOffset = modes;
      band.positiveOffset = 0;
    }
    if (convention.sign < 0) return;
    // The passes know only the negative sign. With the positive one, mode k is their frequency -k.
    band = {band.cells, 1, -band.highest, -band.lowest, -band.positiveOffset, -band.negativeOffset, band.rollOff};
    band.zeroIsNegative = 1;
    side.elementStride = -side.elementStride;
  }

  /// The passes from the grids to the modes.
  Route route(void* grids, void* modes, int vectors, Convention convention) const {
    if (splits()) return splitRoute(grids, modes, vectors, convention);
    Route legs;
    Shape extent = geometry_.grid;
    for (int axis = geometry_.dims - 1; axis >= 0; --axis) {
      const int outer = axis == 0 ? 1 : 0;
      const int inner = axis == 2 ? 1 : 2;
      const bool strided = axis < geometry_.dims - 1;
      const auto side = [&](void* values, const Shape& shape) {
        const Shape strides = stridesOf(shape);
        return Side{values, volume(shape), strides[outer], strides[inner], static_cast<int>(strides[axis]), strided};
      };
      PassWork work{side(grids, strided ? room_ : geometry_.grid),
                    axis == 0 && !geometry_.realSamples ? side(modes, geometry_.modes) : side(grids, room_), vectors,
                    static_cast<uint32_t>(extent[outer]), static_cast<uint32_t>(extent[inner])};
      work.source.real = geometry_.realSamples && !strided;
      keepModes(work.target, axis, convention);
      extent[axis] = work.target.band.highest - work.target.band.lowest + 1;
      legs.emplace_back(&passes_[axis], work);
    }
    return legs;
  }

  /// The grid as a matrix: down its columns, then along its rows. Element e of row r is then cell e · rows + r.
  Route splitRoute(void* grids, void* modes, int vectors, Convention convention) const {
    const int64_t cells = geometry_.grid[0];
    const auto rows = static_cast<uint32_t>(passes_[0].length());
    const auto columns = static_cast<uint32_t>(passes_[1].length());
    const Side down{grids, cells, 0, 1, static_cast<int>(columns), true};
    const Side along{grids, cells, 0, columns, 1, false};
    Side kept{modes, geometry_.modes[0], 0, 0, 1, true};
    keepModes(kept, 0, convention);
    kept.band.cellsPerElement = static_cast<int>(rows);
    return {{&passes_[0], {down, down, vectors, 1, columns, cells}}, {&passes_[1], {along, kept, vectors, 1, rows}}};
  }

  CudaDevice& device_;
  Geometry geometry_;
  /// The grid's shape in complex values.
  Shape room_;
  std::vector<Pass> passes_;
  std::vector<Buffer> rollOffs_;
};

/// Two passes of about equal length.
std::vector<Schedule> scheduleSplit(const CudaDevice& device, int64_t cells, Precision arithmetic) {
  for (auto rows = static_cast<int64_t>(std::sqrt(static_cast<double>(cells))); rows * rows * 16 >= cells; --rows) {
    // Whole sectors in the runs that both passes read across lines.
    if (cells % rows != 0 || rows % 4 != 0 || cells / rows % 4 != 0) continue;
    const auto down = Schedule::make(device, rows, arithmetic, true, cells / rows);
    const auto along = Schedule::make(device, cells / rows, arithmetic, true, rows);
    if (down && along) return {*down, *along};
    break;
  }
  return {};
}

}  // namespace

std::vector<Schedule> schedulePasses(const CudaDevice& device, const Geometry& geometry) {
  if (!device.tuning.prunedFft) return {};
  const int64_t cells = volume(geometry.grid);
  if (geometry.dims == 1 && bytesOfGrid(geometry) > device.tuning.fftUnsplitBytes) {
    return cells <= int64_t{1} << 30 ? scheduleSplit(device, cells, geometry.arithmetic) : std::vector<Schedule>{};
  }
  // A pass's strides are 32-bit numbers of bytes.
  if (bytesOfGrid(geometry) / geometry.grid[0] >= size_t{1} << 31) return {};
  std::vector<Schedule> schedules;
  for (int axis = 0; axis < geometry.dims; ++axis) {
    const int64_t length = geometry.grid[axis];
    // A batch adds lines, but the plan serves every batch: it counts on a few vectors in 1D, where one line is no tile.
    const auto schedule = Schedule::make(device, length, geometry.arithmetic, axis < geometry.dims - 1,
                                         geometry.dims == 1 ? 256 : cells / length);
    if (!schedule) return {};
    schedules.push_back(*schedule);
  }
  return schedules;
}

std::unique_ptr<Fourier> makePrunedFourier(CudaDevice& device, const Geometry& geometry,
                                           const std::vector<Schedule>& schedules) {
  return std::make_unique<PrunedFourier>(device, geometry, schedules);
}

}  // namespace cunfft
