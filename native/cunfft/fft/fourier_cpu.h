#pragma once

#include "cunfft/device/device.h"

namespace cunfft {

/// For one dimension, and for two or three.
std::unique_ptr<Fourier> makeFoldedFourier(Device& device, const Geometry& geometry);
std::unique_ptr<Fourier> makePrunedFourier(Device& device, const Geometry& geometry);

}  // namespace cunfft
