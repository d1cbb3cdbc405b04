#include "cunfft/core/numbers.h"
#include "cunfft/device/rows.h"
#include "cunfft/operations/type3/type3_points.h"

namespace cunfft {
namespace {

/// A phase and a roll-off for each index are worth a CPU thread sooner than a product is.
constexpr int64_t phaseGrain = 2048;
/// Between checks for cancellation, in the exact sum.
constexpr double sliceSeconds = 0.1;

struct Bounds {
  double least = INFINITY;
  double most = -INFINITY;
  CUNFFT_PORTABLE Bounds merged(Bounds other) const {
    return {other.least < least ? other.least : least, other.most > most ? other.most : most};
  }
};

struct ComplexSum {
  Complex<double> value = {0, 0};
  CUNFFT_PORTABLE ComplexSum merged(ComplexSum other) const { return {value + other.value}; }
};

/// The fraction of a cycle in the exact product.
CUNFFT_PORTABLE double cyclesOfProduct(const Period& unit, double left, double right) {
  const Compensated product = times({left, 0}, right);
  return unit.cycles(product.high).high + unit.cycles(product.low).high;
}

/// The cycles that the targets' middle makes from a = 0 to a cell.
CUNFFT_PORTABLE double cyclesToCell(const Type3Frame::Axis& axis, double frequency, int64_t cell) {
  return fraction(times(times(axis.targetScale, frequency), static_cast<double>(cell))).high;
}

FramedPoints allocateFramed(Context& context, const Type3Frame& frame, int64_t count, Precision arithmetic,
                            Compensated Type3Frame::Axis::* scale) {
  const auto storage = std::make_shared<Buffer>(context.allocate(count * frame.dims * sizeof(double)));
  NodeView view{.values = storage->data(), .count = count, .rowLength = frame.dims};
  for (int axis = 0; axis < frame.dims; ++axis) view.period[axis] = Period(frame.axes[axis].*scale);
  return {{view, storage}, context.allocate(count * complexBytes(arithmetic))};
}

template <class Real>
void placeNodes(Context& context, Type3Frame frame, NodeView nodes, double* shifted, Complex<Real>* factors) {
  const auto place = [=] CUNFFT_PORTABLE(int64_t node) {
    double cycles = 0;
    for (int column = 0; column < nodes.rowLength; ++column) {
      const double coordinate = nodes.coordinate(node, column) - frame.nodes[column].shift;
      cycles += cyclesOfProduct(nodes.period[0], frame.targets[column].shift, coordinate) +
                cyclesOfProduct(nodes.period[0], frame.targets[column].middle, coordinate);
    }
    for (int axis = 0; axis < frame.dims; ++axis) {
      const int column = frame.axes[axis].column;
      shifted[node * frame.dims + axis] = nodes.coordinate(node, column) - frame.nodes[column].shift;
    }
    factors[node] = convertedTo<Real>(unitPhasor(frame.sign * cycles));
  };
  forEach(context, "frameNodes", nodes.count, place, phaseGrain);
}

template <class Real>
void placeTargets(Context& context, Type3Frame frame, NodeView targets, RollOff rollOff, double* shifted,
                  Complex<Real>* factors) {
  const auto place = [=] CUNFFT_PORTABLE(int64_t target) {
    double cycles = 0;
    double gain = 1;
    for (int column = 0; column < targets.rowLength; ++column) {
      cycles += cyclesOfProduct(targets.period[0], targets.coordinate(target, column), frame.nodes[column].shift);
    }
    for (int index = 0; index < frame.dims; ++index) {
      const Type3Frame::Axis& axis = frame.axes[index];
      const Extent& extent = frame.targets[axis.column];
      const double frequency = targets.coordinate(target, axis.column) - extent.shift;
      shifted[target * frame.dims + index] = frequency;
      cycles += cyclesToCell(axis, frequency, axis.middleCell);
      gain *= rollOff((frequency - extent.middle) * axis.targetScale.high);
    }
    factors[target] = convertedTo<Real>(unitPhasor(frame.sign * cycles) * gain);
  };
  forEach(context, "frameTargets", targets.count, place, phaseGrain);
}

template <class Value>
void multiplyRows(Context& context, const Value* factors, int64_t length, Value* values, int64_t vectors) {
  forEachInRows(context, "applyFactors", vectors, length, [=] CUNFFT_PORTABLE(int64_t vector, int64_t index) {
    values[vector * length + index] = values[vector * length + index] * factors[index];
  });
}

/// One axis of the copy from the grid to the modes. An axis that the problem lacks has one cell.
template <class Real>
struct CopiedAxis {
  int64_t cells = 1;
  int64_t modes = 1;
  int64_t firstCell = 0;
  const Complex<Real>* factors = nullptr;

  CUNFFT_PORTABLE int64_t cellOf(int64_t mode) const {
    return firstCell + mode < cells ? firstCell + mode : firstCell + mode - cells;
  }
};

template <class Real>
CopiedAxis<Real> tabulateAxis(Context& context, Type3Frame::Axis axis, double middle, int sign,
                              Complex<Real>* factors) {
  const int64_t first = axis.middleCell - axis.modes / 2;
  const auto tabulate = [=] CUNFFT_PORTABLE(int64_t mode) {
    factors[mode] = convertedTo<Real>(unitPhasor(-sign * cyclesToCell(axis, middle, first + mode)));
  };
  forEach(context, "cellFactors", axis.modes, tabulate, phaseGrain);
  return {axis.cells, axis.modes, (first % axis.cells + axis.cells) % axis.cells, factors};
}

template <class Real>
void copyCells(Context& context, const Type3Frame& frame, GridStrides strides, const Complex<Real>* grids,
               Complex<Real>* modes, int vectors) {
  std::array<Buffer, maxDims> tables;
  std::array<CopiedAxis<Real>, maxDims> axes;
  for (int index = 0; index < frame.dims; ++index) {
    const Type3Frame::Axis& axis = frame.axes[index];
    tables[index] = context.allocate(axis.modes * sizeof(Complex<Real>));
    axes[maxDims - frame.dims + index] = tabulateAxis(context, axis, frame.targets[axis.column].middle, frame.sign,
                                                      tables[index].template data<Complex<Real>>());
  }
  const CopiedAxis<Real> slow = axes[0], middle = axes[1], fast = axes[2];
  const auto copy = [=] CUNFFT_PORTABLE(int64_t line, int64_t mode) {
    const uint32_t plane = static_cast<uint32_t>(line) / static_cast<uint32_t>(middle.modes);
    const uint32_t vector = plane / static_cast<uint32_t>(slow.modes);
    const int64_t row = line - plane * middle.modes;
    const int64_t layer = plane - vector * slow.modes;
    Complex<Real> factor = fast.factors[mode];
    if (middle.factors) factor = factor * middle.factors[row];
    if (slow.factors) factor = factor * slow.factors[layer];
    const int64_t cell = (slow.cellOf(layer) * middle.cells + middle.cellOf(row)) * fast.cells + fast.cellOf(mode);
    modes[line * fast.modes + mode] = grids[vector * strides.vectorPitch + strides.offsetOf(cell)] * factor;
  };
  forEachInRows(context, "cellsToModes", vectors * slow.modes * middle.modes, fast.modes, copy);
}

}  // namespace

Extents extentsOf(Context& context, const NodeView& points) {
  const NodeView view = points;
  const auto bounds = rowTotals<Bounds>(context, "bounds", view.rowLength, view.count,
                                        [=] CUNFFT_PORTABLE(int64_t column, int64_t point) {
                                          const double coordinate = view.coordinate(point, static_cast<int>(column));
                                          return Bounds{coordinate, coordinate};
                                        });
  Extents extents;
  for (int column = 0; column < view.rowLength; ++column) {
    const double least = bounds[column].least;
    const double most = bounds[column].most;
    const double middle = std::clamp(least / 2 + most / 2, least, most);
    const bool isFar = subtractsExactly(least, most);
    extents[column] = {isFar ? middle : 0, isFar ? 0 : middle, std::max(most - middle, middle - least)};
  }
  return extents;
}

FramedPoints frameNodes(Context& context, const Type3Frame& frame, const NodeView& nodes, Precision arithmetic) {
  FramedPoints framed = allocateFramed(context, frame, nodes.count, arithmetic, &Type3Frame::Axis::nodeScale);
  double* shifted = framed.points.storage->data<double>();
  withReal(arithmetic, [&]<class Real>(Real) {
    placeNodes(context, frame, nodes, shifted, framed.factors.template data<Complex<Real>>());
  });
  return framed;
}

FramedPoints frameTargets(Context& context, const Type3Frame& frame, const NodeView& targets,
                          const Geometry& geometry) {
  FramedPoints framed =
      allocateFramed(context, frame, targets.count, geometry.arithmetic, &Type3Frame::Axis::targetScale);
  double* shifted = framed.points.storage->data<double>();
  withReal(geometry.arithmetic, [&]<class Real>(Real) {
    placeTargets(context, frame, targets, geometry.window->rollOff, shifted,
                 framed.factors.template data<Complex<Real>>());
  });
  return framed;
}

void applyFactors(Context& context, const Buffer& factors, void* values, int64_t vectors, Precision arithmetic) {
  withReal(arithmetic, [&]<class Real>(Real) {
    using Value = Complex<Real>;
    multiplyRows(context, factors.template data<Value>(), static_cast<int64_t>(factors.bytes() / sizeof(Value)),
                 static_cast<Value*>(values), vectors);
  });
}

void cellsToModes(Context& context, const Type3Frame& frame, const Geometry& geometry, const void* grids, void* modes,
                  int vectors) {
  withReal(geometry.arithmetic, [&]<class Real>(Real) {
    copyCells(context, frame, stridesOf(geometry), static_cast<const Complex<Real>*>(grids),
              static_cast<Complex<Real>*>(modes), vectors);
  });
}

void sumType3(Context& context, const NodeView& nodes, const NodeView& targets, int sign, const void* samples,
              void* values, int64_t vectors) {
  const NodeView from = nodes;
  const NodeView to = targets;
  const int64_t outputs = vectors * to.count;
  const double secondsEach = context.device.secondsPerTerm() * static_cast<double>(from.count + 1);
  const auto slice = static_cast<int64_t>(std::clamp(sliceSeconds / secondsEach, 1.0, 1e9));
  for (int64_t first = 0; first < outputs; first += slice) {
    context.checkCanceled(static_cast<double>(first) / static_cast<double>(outputs));
    const auto term = [=] CUNFFT_PORTABLE(int64_t row, int64_t node) {
      const int64_t vector = (first + row) / to.count;
      const int64_t target = first + row - vector * to.count;
      double cycles = 0;
      for (int column = 0; column < from.rowLength; ++column) {
        cycles += cyclesOfProduct(from.period[0], from.coordinate(node, column), to.coordinate(target, column));
      }
      const Complex<double> sample = static_cast<const Complex<double>*>(samples)[vector * from.count + node];
      return ComplexSum{sample * unitPhasor(sign * cycles)};
    };
    reduceRows<ComplexSum>(context, "type3Sum", std::min(slice, outputs - first), from.count, term,
                           ValueTable<ComplexSum>{static_cast<ComplexSum*>(values) + first});
    context.synchronize();
  }
}

}  // namespace cunfft
