#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "cunfft/core/prefetch_cpu.h"
#include "cunfft/core/tuning_cpu.h"
#include "cunfft/fft/line_fft_cpu.h"
#include "cunfft/fft/moves_cpu.h"
#include "cunfft/grid/layout_cpu.h"

namespace cunfft {

/// A thread's scratch for a pass: a block of lines and a spare one, so that each is transformed into the one before.
struct LineBlock {
  LineBlock(int64_t length, Precision precision) : pitch(oddPitch(length, precision)) {
    const auto valueBytes = static_cast<int64_t>(complexBytes(precision));
    lines = tuning::columnRunBytes / valueBytes;
    while (lines > 1 && lines * length * valueBytes > tuning::columnBlockBytes) lines /= 2;
    bytes = (lines + 1) * pitch * valueBytes;
  }

  int64_t pitch;
  int64_t lines;
  size_t bytes;
};

/// The transforms along one axis of a grid, between all of its `cells` and the `modes` that are kept.
/// Sources and targets may be the same memory.
template <class Real>
class Axis {
 public:
  using Value = Complex<Real>;

  /// `rollOff` has a factor for each mode, lowest frequency first. If it is null, no factors are applied.
  Axis(int64_t cells, int64_t modes, const Real* rollOff)
      : cells(cells),
        modes(modes),
        block(cells, sizeof(Real) == 4 ? Precision::float32 : Precision::float64),
        rollOff_(rollOff),
        fft_(cells) {}

  void rowToModes(const Value* row, Value* target, Convention convention, Value* scratch) const {
    if (isLong()) row = static_cast<Value*>(std::memcpy(scratch + block.pitch, row, cells * sizeof(Value)));
    fft_(row, scratch, convention.sign);
    for (const Run& run : runs(convention)) moves_.scale(target + run.mode, scratch + run.cell, run.factors, run.count);
  }

  void rowToCells(const Value* source, Value* row, Convention convention, Value* scratch) const {
    for (const Run& run : runs(convention)) moves_.scale(scratch + run.cell, source + run.mode, run.factors, run.count);
    clearUnusedCells(scratch);
    fft_(scratch, isLong() ? scratch + block.pitch : row, convention.sign);
    if (isLong()) std::memcpy(row, scratch + block.pitch, cells * sizeof(Value));
  }

  /// At most `block.lines` columns.
  void columnsToModes(Strided<const Value> source, Strided<Value> target, int64_t columns, Convention convention,
                      Value* scratch) const {
    const Strided<Value> lines{scratch, block.pitch};
    moves_.gather(lines.at(1, 0), source, nullptr, cells, columns);
    for (int64_t line = 0; line < columns; ++line) fft_(lines[line + 1], lines[line], convention.sign);
    for (const Run& run : runs(convention)) {
      moves_.scatter(target.at(run.mode, 0), lines.at(0, run.cell), run.factors, run.count, columns);
    }
  }

  void columnsToCells(Strided<const Value> source, Strided<Value> target, int64_t columns, Convention convention,
                      Value* scratch) const {
    const Strided<Value> lines{scratch, block.pitch};
    for (const Run& run : runs(convention)) {
      moves_.gather(lines.at(1, run.cell), source.at(run.mode, 0), run.factors, run.count, columns);
    }
    for (int64_t line = 0; line < columns; ++line) {
      clearUnusedCells(lines[line + 1]);
      fft_(lines[line + 1], lines[line], convention.sign);
    }
    moves_.scatter(target, lines, nullptr, cells, columns);
  }

  const int64_t cells;
  const int64_t modes;
  const LineBlock block;

 private:
  /// Modes that are consecutive both in storage and on the grid.
  struct Run {
    int64_t mode;
    int64_t cell;
    int64_t count;
    const Real* factors;
  };

  std::array<Run, 2> runs(Convention convention) const {
    const int64_t negatives = modes / 2;
    return {Run{indexOfFrequency(0, modes, convention.order), 0, modes - negatives,
                rollOff_ ? rollOff_ + negatives : nullptr},
            Run{indexOfFrequency(-negatives, modes, convention.order), cells - negatives, negatives, rollOff_}};
  }

  /// A row that is too long to prefetch passes through the scratch, so that memory sees it in order.
  bool isLong() const { return cells > 2 * tuning::longestLine; }

  void clearUnusedCells(Value* line) const { std::memset(line + (modes + 1) / 2, 0, (cells - modes) * sizeof(Value)); }

  const Real* rollOff_;
  LineFft<Real> fft_;
  Moves<Real> moves_ = chooseMoves<Real>();
};

/// Asks for a row early: FFTW visits it in an order that the processor does not foresee.
template <class Value>
[[gnu::always_inline]] inline void prefetchRow(const Value* row, int64_t cells) {
  prefetchBytes(row, std::min(cells, tuning::longestLine) * sizeof(Value));
}

}  // namespace cunfft
