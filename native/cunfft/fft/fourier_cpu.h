#pragma once

#include "cunfft/fft/fourier.h"

namespace cunfft {

/// What the pass along each of a `GridLayout`'s axes takes on one thread, for one vector.
std::array<double, maxDims> passSeconds(const Geometry& geometry);

/// For one dimension, and for two or three.
std::unique_ptr<Fourier> makeFoldedFourier(Context& context, const Geometry& geometry);
std::unique_ptr<Fourier> makePrunedFourier(Context& context, const Geometry& geometry);

}  // namespace cunfft
