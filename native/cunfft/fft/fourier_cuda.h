#pragma once

#include "cunfft/fft/fourier.h"
#include "cunfft/fft/pass_cuda.h"

namespace cunfft {

/// The passes of a pruned FFT: one for each axis, or two that split a long 1D transform.
/// Empty if a line is too long for them, which leaves the geometry to cuFFT.
std::vector<Schedule> schedulePasses(const CudaDevice& device, const Geometry& geometry);

/// Skips the lines that are zero or thrown away, fuses the roll-off and the padding, and needs no workspace.
std::unique_ptr<Fourier> makePrunedFourier(CudaContext& context, const Geometry& geometry,
                                           const std::vector<Schedule>& schedules);

/// cuFFT on the whole grid, and the roll-off as a step of its own. Not for real samples.
std::unique_ptr<Fourier> makeWholeFourier(CudaContext& context, const Geometry& geometry);

}  // namespace cunfft
