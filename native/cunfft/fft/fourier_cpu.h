#pragma once

#include "cunfft/device/device.h"

namespace cunfft {

std::unique_ptr<Fourier> makeCpuFourier(Device& device, const Geometry& geometry);

}  // namespace cunfft
