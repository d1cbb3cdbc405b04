// The FFT of a 2D or 3D grid, an axis at a time. Towards the modes, each pass applies its axis's roll-off and packs
// the modes at the start of that axis, so the later passes skip the lines that nobody wants. Towards the grid the
// passes run backwards, and never touch a line that is all zeros.

#include <optional>

#include "cunfft/device/parallel_cpu.h"
#include "cunfft/fft/axis_cpu.h"
#include "cunfft/fft/fourier_cpu.h"
#include "cunfft/fft/roll_off.h"

namespace cunfft {
namespace {

template <class Real>
class PrunedFourier final : public Fourier {
 public:
  PrunedFourier(Context& context, const Geometry& geometry)
      : layout_(geometry), modeCount_(volume(geometry.modes)), seconds_(passSeconds(geometry)) {
    for (int own = 0; own < geometry.dims; ++own) {
      const int axis = own + maxDims - geometry.dims;
      const int64_t modes = geometry.modes[own];
      const Buffer half = rollOffTable(context, geometry, own);
      rollOffs_[axis] = context.allocate(modes * sizeof(Real));
      Real* factors = rollOffs_[axis].template data<Real>();
      for (int64_t mode = 0; mode < modes; ++mode) factors[mode] = half.data<Real>()[std::abs(mode - modes / 2)];
      scratchBytes_ = std::max(scratchBytes_, axes_[axis].emplace(geometry.grid[own], modes, factors).block.bytes);
    }
  }

  size_t gridBytes(int vectors) const override { return vectors * layout_.vectorPitch * sizeof(Value); }
  size_t bytes() const override { return rollOffs_[0].bytes() + rollOffs_[1].bytes() + rollOffs_[2].bytes(); }

  void toModes(Context& context, void* grids, void* modes, int vectors, Convention convention) override {
    const Call call{static_cast<Value*>(grids), static_cast<Value*>(modes), vectors, convention, true};
    context.time(Step::fft, [&] {
      withinPlanes(context, call);
      acrossPlanes(context, call);
    });
  }

  void toGrids(Context& context, const void* modes, void* grids, int vectors, Convention convention) override {
    const Call call{static_cast<Value*>(grids), static_cast<Value*>(const_cast<void*>(modes)), vectors, convention,
                    false};
    context.time(Step::fft, [&] {
      acrossPlanes(context, call);
      withinPlanes(context, call);
    });
  }

  void usedRowsToModes(Context& context, void* grid, void* modes, Convention convention,
                       const std::vector<bool>& isUsed) override {
    const Call call{static_cast<Value*>(grid), static_cast<Value*>(modes), 1, convention, true, &isUsed};
    context.time(Step::fft, [&] { withinPlanes(context, call); });
  }

  void toUsedRows(Context& context, const void* modes, void* grid, Convention convention,
                  const std::vector<bool>& isUsed) override {
    const Call call{
        static_cast<Value*>(grid), static_cast<Value*>(const_cast<void*>(modes)), 1, convention, false, &isUsed};
    context.time(Step::fft, [&] { withinPlanes(context, call); });
  }

 private:
  using Value = Complex<Real>;

  struct Call {
    Value* grids;
    Value* modes;
    int vectors;
    Convention convention;
    bool towardsModes;
    /// By row. Null if all are.
    const std::vector<bool>* isUsed = nullptr;
  };

  int64_t rowModes() const { return axes_[cellAxis]->modes; }
  int64_t blocksPerRow(int axis) const { return ceilDiv(rowModes(), axes_[axis]->block.lines); }

  template <class Body>
  void inParallel(Context& context, int64_t count, double seconds, const Body& body) const {
    runInRanges(context, count, seconds, scratchBytes_, [&](Range range, std::byte* scratch) {
      for (int64_t index = range.first; index < range.first + range.count; ++index) {
        body(index, reinterpret_cast<Value*>(scratch));
      }
    });
  }

  /// Where there are planes enough for every thread, a plane goes through both of its passes while it is in the cache.
  void withinPlanes(Context& context, const Call& call) const {
    const int64_t planes = call.vectors * layout_.planes;
    const int64_t rows = layout_.rows;
    const int64_t blocks = blocksPerRow(rowAxis);
    const int threads = context.threads().size();
    if (planes % threads == 0 || planes >= 4 * threads) {
      return inParallel(context, planes, call.vectors * (seconds_[cellAxis] + seconds_[rowAxis]),
                        [&](int64_t plane, Value* scratch) {
                          if (call.towardsModes) {
                            for (int64_t row = 0; row < rows; ++row) {
                              transformRow(call, plane, row, scratch);
                            }
                          }
                          for (int64_t block = 0; block < blocks; ++block) {
                            transformPlaneColumns(call, plane, block, scratch);
                          }
                          if (!call.towardsModes) {
                            for (int64_t row = 0; row < rows; ++row) {
                              transformRow(call, plane, row, scratch);
                            }
                          }
                        });
    }
    const auto transformRows = [&] {
      inParallel(context, planes * rows, call.vectors * seconds_[cellAxis],
                 [&](int64_t row, Value* scratch) { transformRow(call, row / rows, row % rows, scratch); });
    };
    if (call.towardsModes) transformRows();
    inParallel(context, planes * blocks, call.vectors * seconds_[rowAxis], [&](int64_t block, Value* scratch) {
      transformPlaneColumns(call, block / blocks, block % blocks, scratch);
    });
    if (!call.towardsModes) transformRows();
  }

  void acrossPlanes(Context& context, const Call& call) const {
    if (!axes_[planeAxis]) return;
    const int64_t rows = axes_[rowAxis]->modes;
    const int64_t blocks = blocksPerRow(planeAxis);
    inParallel(context, call.vectors * rows * blocks, call.vectors * seconds_[planeAxis],
               [&](int64_t index, Value* scratch) {
                 const int64_t vector = index / blocks / rows;
                 const int64_t row = index / blocks % rows;
                 const Strided<Value> cells{call.grids + vector * layout_.vectorPitch + row * layout_.rowPitch,
                                            layout_.planePitch};
                 const Strided<Value> modes{call.modes + vector * modeCount_ + row * rowModes(), rows * rowModes()};
                 transformColumns(call, *axes_[planeAxis], cells, modes, index % blocks, scratch);
               });
  }

  void transformRow(const Call& call, int64_t plane, int64_t row, Value* scratch) const {
    if (call.isUsed && !(*call.isUsed)[row]) return;
    Value* cells = call.grids + plane * layout_.planePitch + row * layout_.rowPitch;
    prefetchRow(cells + layout_.rowPitch, layout_.rowCells);
    if (call.towardsModes) return axes_[cellAxis]->rowToModes(cells, cells, call.convention, scratch);
    axes_[cellAxis]->rowToCells(cells, cells, call.convention, scratch);
  }

  void transformPlaneColumns(const Call& call, int64_t plane, int64_t block, Value* scratch) const {
    const Strided<Value> cells{call.grids + plane * layout_.planePitch, layout_.rowPitch};
    const Strided<Value> modes = axes_[planeAxis] ? cells : Strided<Value>{call.modes + plane * modeCount_, rowModes()};
    transformColumns(call, *axes_[rowAxis], cells, modes, block, scratch);
  }

  void transformColumns(const Call& call, const Axis<Real>& axis, Strided<Value> cells, Strided<Value> modes,
                        int64_t block, Value* scratch) const {
    const int64_t first = block * axis.block.lines;
    const int64_t columns = std::min(axis.block.lines, rowModes() - first);
    if (call.towardsModes) {
      return axis.columnsToModes(cells.at(0, first), modes.at(0, first), columns, call.convention, scratch);
    }
    axis.columnsToCells(modes.at(0, first), cells.at(0, first), columns, call.convention, scratch);
  }

  GridLayout layout_;
  int64_t modeCount_;
  std::array<double, maxDims> seconds_;
  std::array<Buffer, maxDims> rollOffs_;
  std::array<std::optional<Axis<Real>>, maxDims> axes_;
  size_t scratchBytes_ = 0;
};

}  // namespace

std::unique_ptr<Fourier> makePrunedFourier(Context& context, const Geometry& geometry) {
  return withReal(geometry.arithmetic, [&]<class Real>(Real) -> std::unique_ptr<Fourier> {
    return std::make_unique<PrunedFourier<Real>>(context, geometry);
  });
}

}  // namespace cunfft
