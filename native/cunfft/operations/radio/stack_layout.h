#pragma once

#include "cunfft/operations/radio/stack_design.h"
#include "cunfft/operations/radio/task.h"

namespace cunfft {

/// How a task is cut to fit the device. Each group of items goes through each part of the rows. A part's visibilities
/// are ordered by w, and cut into slabs. A further part costs all of the planes again, and a further slab only the few
/// that it shares with its neighbour.
struct StackLayout {
  Split items;
  Split rows;
  /// The most visibilities in a slab, and in one gridder or one transfer.
  int64_t slabSlots;
  int64_t runSlots;
  /// How many planes have their grids at a time. A bin's planes among them share its taps on the grid.
  int planesAtOnce = 1;
  /// Whether the visibilities make one slab, which is to stay in the cache.
  bool keepsSlab = false;
  /// Whether a prediction meets the weights and the visibilities as they are read, so that neither has a sorted copy.
  bool comparesInPlace = false;
};

/// The arguments are those of `runStack`.
StackLayout layOutStack(const Context& context, const Cache& cache, const RadioTask& task, const StackDesign& design,
                        int64_t used, bool isRepeated);

}  // namespace cunfft
