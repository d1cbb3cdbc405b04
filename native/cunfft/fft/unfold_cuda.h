#pragma once

// A real grid goes through the FFT as a complex one of half the size: on the last axis but one, the packed axis, each
// even row is the real part and the next the imaginary. Unfolding separates their spectra and joins them into the
// modes.

#include "cunfft/device/context_cuda.h"
#include "cunfft/grid/geometry.h"

namespace cunfft {

/// The packed spectrum, with the negative sign. It holds the packed axis whole, in the FFT's order and without its
/// roll-off, and the others from -(modes / 2) to modes / 2.
struct PackedSpectrum {
  const void* values;
  Shape strides;
  int64_t vectorStride;
  /// Of the packed axis.
  const void* rollOff;
};

void unfoldSpectrum(CudaContext& context, const Geometry& geometry, const PackedSpectrum& spectrum, void* modes,
                    int vectors, Convention convention);

}  // namespace cunfft
