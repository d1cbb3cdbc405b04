// The FFT of a 1D grid that is folded into rows, so that each transform fits in the cache. Towards the modes: transform
// the columns, multiply the cell at (row, column) by exp(±2πi · row · column / cells), and transform the rows. That
// leaves frequency row + rows · column at (row, column). Towards the grid the same steps run backwards.

#include <bit>

#include "cunfft/device/parallel_cpu.h"
#include "cunfft/fft/axis_cpu.h"
#include "cunfft/fft/fourier_cpu.h"
#include "cunfft/fft/roll_off.h"
#include "cunfft/nodes/period.h"

namespace cunfft {
namespace {

/// exp(2πi · power / order), from two tables of about √order entries.
class RootsOfUnity {
 public:
  explicit RootsOfUnity(int64_t order) : shift_(std::bit_width(static_cast<uint64_t>(order)) / 2) {
    const auto root = [&](int64_t power) {
      return unitPhasor(static_cast<double>(power) / static_cast<double>(order));
    };
    for (int64_t power = 0; power < int64_t{1} << shift_; ++power) low_.push_back(root(power));
    for (int64_t power = 0; power < order; power += int64_t{1} << shift_) high_.push_back(root(power));
  }

  template <class Real>
  Complex<Real> at(int64_t power, int sign) const {
    const Complex<double> root = high_[power >> shift_] * low_[power & ((int64_t{1} << shift_) - 1)];
    return {static_cast<Real>(root.re), static_cast<Real>(sign * root.im)};
  }

 private:
  int shift_;
  std::vector<Complex<double>> low_;
  std::vector<Complex<double>> high_;
};

template <class Real>
class FoldedFourier final : public Fourier {
 public:
  FoldedFourier(Context& context, const Geometry& geometry)
      : layout_(geometry),
        modes_(geometry.modes[0]),
        seconds_(passSeconds(geometry)),
        rollOff_(rollOffTable(context, geometry, 0)),
        columns_(layout_.rows, layout_.rows, nullptr),
        rowBlock_(layout_.rowCells, geometry.arithmetic),
        rowFft_(layout_.rowCells),
        roots_(layout_.rows > 1 ? geometry.grid[0] : 1) {}

  size_t gridBytes(int vectors) const override { return vectors * layout_.vectorPitch * sizeof(Value); }
  size_t bytes() const override { return rollOff_.bytes(); }

  void toModes(Context& context, void* grids, void* modes, int vectors, Convention convention) override {
    context.time(Step::fft, [&] {
      transformColumns(context, static_cast<Value*>(grids), vectors, convention.sign);
      forEachRowBlock(context, static_cast<Value*>(grids), vectors,
                      [&](int64_t vector, Range rows, Strided<Value> grid, Strided<Value> lines) {
                        for (int64_t line = 0; line < rows.count; ++line) {
                          const int64_t row = rows.first + line;
                          twiddle(lines[line + 1], grid[row], row, convention.sign);
                          prefetchRow(grid[row + 1], layout_.rowCells);
                          rowFft_(lines[line + 1], lines[line], convention.sign);
                        }
                        forEachMode(rows, lines, static_cast<Value*>(modes) + vector * modes_, convention.order,
                                    [](Value& mode, const Value& cell, Real factor) { mode = cell * factor; });
                      });
    });
  }

  void toGrids(Context& context, const void* modes, void* grids, int vectors, Convention convention) override {
    context.time(Step::fft, [&] {
      forEachRowBlock(context, static_cast<Value*>(grids), vectors,
                      [&](int64_t vector, Range rows, Strided<Value> grid, Strided<Value> lines) {
                        for (int64_t line = 0; line < rows.count; ++line) clearUnusedCells(lines[line + 1]);
                        forEachMode(rows, lines.at(1, 0), static_cast<const Value*>(modes) + vector * modes_,
                                    convention.order,
                                    [](const Value& mode, Value& cell, Real factor) { cell = mode * factor; });
                        for (int64_t line = 0; line < rows.count; ++line) {
                          const int64_t row = rows.first + line;
                          prefetchRow(grid[row], layout_.rowCells);
                          rowFft_(lines[line + 1], lines[line], convention.sign);
                          twiddle(grid[row], lines[line], row, convention.sign);
                        }
                      });
      transformColumns(context, static_cast<Value*>(grids), vectors, convention.sign);
    });
  }

 private:
  using Value = Complex<Real>;
  static constexpr int prefetchColumns = 8;

  Strided<Value> gridOf(Value* grids, int64_t vector) const {
    return {grids + vector * layout_.vectorPitch, layout_.rowPitch};
  }

  void transformColumns(Context& context, Value* grids, int vectors, int sign) const {
    if (layout_.rows == 1) return;
    const int64_t width = columns_.block.lines;
    const int64_t blocks = ceilDiv(layout_.rowCells, width);
    runInRanges(context, vectors * blocks, vectors * seconds_[rowAxis], columns_.block.bytes,
                [&](Range range, std::byte* scratch) {
                  for (int64_t index = range.first; index < range.first + range.count; ++index) {
                    const int64_t first = index % blocks * width;
                    const Strided<Value> block = gridOf(grids, index / blocks).at(0, first);
                    columns_.columnsToModes(block, block, std::min(width, layout_.rowCells - first),
                                            {sign, ModeOrder::fft}, reinterpret_cast<Value*>(scratch));
                  }
                });
  }

  /// Neighbouring rows hold neighbouring modes, so a block of them reads or writes whole cache lines of the modes.
  template <class Body>
  void forEachRowBlock(Context& context, Value* grids, int vectors, const Body& body) const {
    const int64_t blocks = ceilDiv(layout_.rows, rowBlock_.lines);
    runInRanges(
        context, vectors * blocks, vectors * seconds_[cellAxis], rowBlock_.bytes, [&](Range range, std::byte* scratch) {
          for (int64_t index = range.first; index < range.first + range.count; ++index) {
            const int64_t first = index % blocks * rowBlock_.lines;
            body(index / blocks, Range{first, std::min(rowBlock_.lines, layout_.rows - first)},
                 gridOf(grids, index / blocks), Strided<Value>{reinterpret_cast<Value*>(scratch), rowBlock_.pitch});
          }
        });
  }

  void twiddle(Value* target, const Value* source, int64_t row, int sign) const {
    constexpr int run = Moves<Real>::twiddleRun;
    constexpr int piece = 64 * run;
    Value fine[run];
    Value coarse[piece / run];
    for (int step = 0; step < run; ++step) fine[step] = roots_.at<Real>(step < layout_.rowCells ? row * step : 0, sign);
    for (int64_t first = 0; first < layout_.rowCells; first += piece) {
      const int64_t count = std::min<int64_t>(piece, layout_.rowCells - first);
      for (int step = 0; step < count; step += run) coarse[step / run] = roots_.at<Real>(row * (first + step), sign);
      moves_.twiddle(target + first, source + first, coarse, fine, count);
    }
  }

  /// Clears the columns that are not modes in every row.
  void clearUnusedCells(Value* line) const {
    const int64_t first = (modes_ + 1) / 2 / layout_.rows;
    const int64_t end = layout_.rowCells - modes_ / 2 / layout_.rows;
    std::memset(line + first, 0, (end - first) * sizeof(Value));
  }

  /// Calls `visit(mode, cell, rollOff)` for each mode that lies in `rows`, whose cells are in `lines`.
  template <class Mode, class Visit>
  void forEachMode(Range rows, Strided<Value> lines, Mode* modes, ModeOrder order, const Visit& visit) const {
    const Real* rollOff = rollOff_.data<Real>();
    const int64_t cells = layout_.rows * layout_.rowCells;
    for (const Range frequencies : {Range{0, (modes_ + 1) / 2}, Range{-(modes_ / 2), modes_ / 2}}) {
      const bool negative = frequencies.first < 0;
      const int64_t wrap = negative ? cells : 0;
      const int64_t end = frequencies.first + frequencies.count;
      const int64_t zeroIndex = indexOfFrequency(frequencies.first, modes_, order) - frequencies.first;
      for (int64_t column = (frequencies.first + wrap) / layout_.rows; column * layout_.rows < end + wrap; ++column) {
        const int64_t top = column * layout_.rows + rows.first - wrap;
        const int64_t later = top + prefetchColumns * layout_.rows;
        for (int64_t k = later; k <= later + rows.count; k += tuning::cacheLineBytes / sizeof(Value)) {
          __builtin_prefetch(modes + zeroIndex + k);
          __builtin_prefetch(rollOff + std::abs(k));
        }
        const int64_t first = std::max(top, frequencies.first);
        const int64_t count = std::min(top + rows.count, end) - first;
        const Strided<Value> cellsOfColumn = lines.at(first - top, column);
        const Real* factor = rollOff + std::abs(first);
        for (int64_t step = 0; step < count; ++step, factor += negative ? -1 : 1) {
          visit(modes[zeroIndex + first + step], *cellsOfColumn[step], *factor);
        }
      }
    }
  }

  GridLayout layout_;
  int64_t modes_;
  std::array<double, maxDims> seconds_;
  Buffer rollOff_;
  Axis<Real> columns_;
  LineBlock rowBlock_;
  LineFft<Real> rowFft_;
  RootsOfUnity roots_;
  Moves<Real> moves_ = chooseMoves<Real>();
};

}  // namespace

std::unique_ptr<Fourier> makeFoldedFourier(Context& context, const Geometry& geometry) {
  return withReal(geometry.arithmetic, [&]<class Real>(Real) -> std::unique_ptr<Fourier> {
    return std::make_unique<FoldedFourier<Real>>(context, geometry);
  });
}

}  // namespace cunfft
