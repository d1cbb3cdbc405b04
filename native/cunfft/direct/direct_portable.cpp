// One thread sums one run of terms for one output, and a second pass adds up the runs. That keeps a GPU busy when
// there are few outputs, and keeps the chains of additions short.

#include "cunfft/device/for_each.h"
#include "cunfft/direct/direct.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

/// These bound the memory for partial sums, and the time between checks for cancellation.
constexpr int64_t maxRunsPerSlice = 1 << 18;
constexpr double sliceSeconds = 0.1;

/// Walks the modes in storage order.
struct ModeCursor {
  Shape index = {};

  CUNFFT_PORTABLE ModeCursor(const Shape& modes, int64_t flat) {
    for (int axis = maxDims - 1; axis >= 0; --axis) {
      index[axis] = flat % modes[axis];
      flat /= modes[axis];
    }
  }

  CUNFFT_PORTABLE void advance(const Shape& modes) {
    for (int axis = maxDims - 1; axis >= 0; --axis) {
      if (++index[axis] < modes[axis]) return;
      index[axis] = 0;
    }
  }
};

using NodeCycles = std::array<Compensated, maxDims>;

CUNFFT_PORTABLE NodeCycles cyclesOf(const DirectSum& sum, int64_t node) {
  NodeCycles cycles = {};
  for (int axis = 0; axis < maxDims; ++axis) {
    if (axis < sum.dims) cycles[axis] = sum.nodes.cycles(node, axis);
  }
  return cycles;
}

CUNFFT_PORTABLE Value wave(const DirectSum& sum, const NodeCycles& cycles, const ModeCursor& mode) {
  double phase = 0;
  for (int axis = 0; axis < maxDims; ++axis) {
    if (axis >= sum.dims) break;
    const auto frequency = static_cast<double>(frequencyAt(mode.index[axis], sum.modes[axis], sum.convention.order));
    phase += fraction(times(cycles[axis], frequency)).high;
  }
  return unitPhasor(sum.convention.sign * phase);
}

CUNFFT_PORTABLE Value sumRun(const DirectSum& sum, const Value* input, int64_t output, int64_t first, int64_t end) {
  Value total = {0, 0};
  if (sum.direction == Direction::forward) {
    const NodeCycles cycles = cyclesOf(sum, output);
    ModeCursor mode(sum.modes, first);
    for (int64_t term = first; term < end; ++term, mode.advance(sum.modes)) {
      total += input[term] * wave(sum, cycles, mode);
    }
    return total;
  }
  const ModeCursor mode(sum.modes, output);
  for (int64_t term = first; term < end; ++term) {
    total += input[term] * (sum.weights ? sum.weights[term] : 1.0) * wave(sum, cyclesOf(sum, term), mode);
  }
  return total;
}

}  // namespace

void sumDirectly(Context& context, const DirectSum& sum, const void* input, void* output, int64_t vectors) {
  const bool forward = sum.direction == Direction::forward;
  const int64_t terms = forward ? volume(sum.modes) : sum.nodes.count;
  const int64_t outputs = sum.selection ? sum.selected : forward ? sum.nodes.count : volume(sum.modes);
  const int64_t total = outputs * vectors;
  if (total == 0) return;

  const int64_t runLength = std::max<int64_t>(8, static_cast<int64_t>(std::sqrt(static_cast<double>(terms))));
  const int64_t runs = ceilDiv(terms, runLength);
  const int64_t roomFor = static_cast<int64_t>(context.device.budgetBytes() / 64 / sizeof(Value));
  const auto timeFor =
      static_cast<int64_t>(sliceSeconds / context.device.secondsPerTerm() / static_cast<double>(runLength));
  const int64_t slice =
      std::clamp<int64_t>(std::min({maxRunsPerSlice, roomFor, timeFor}) / std::max<int64_t>(runs, 1), 1, total);
  const Buffer partialSums = context.allocate(slice * runs * sizeof(Value));
  Value* partials = partialSums.data<Value>();

  for (int64_t first = 0; first < total; first += slice) {
    if (first > 0) context.synchronize();
    context.checkCanceled(static_cast<double>(first) / static_cast<double>(total));
    const int64_t count = std::min(slice, total - first);
    const auto sumOneRun = [=] CUNFFT_PORTABLE(int64_t task) {
      const int64_t flat = first + task % count;
      const int64_t which = flat % outputs;
      const int64_t start = task / count * runLength;
      partials[task] = sumRun(sum, static_cast<const Value*>(input) + flat / outputs * terms,
                              sum.selection ? sum.selection[which] : which, start, std::min(terms, start + runLength));
    };
    forEach(context, "directSum", count * runs, sumOneRun, ceilDiv(4096, runLength));
    forEach(context, "directTotal", count, [=] CUNFFT_PORTABLE(int64_t which) {
      Value value = {0, 0};
      for (int64_t run = 0; run < runs; ++run) value += partials[run * count + which];
      static_cast<Value*>(output)[first + which] = value;
    });
  }
}

}  // namespace cunfft
