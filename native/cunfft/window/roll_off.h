#pragma once

#include "cunfft/device/device.h"

namespace cunfft {

/// One axis's roll-off for |k| from 0 to modes / 2, as reals of the geometry's arithmetic.
Buffer rollOffTable(Device& device, const Geometry& geometry, int axis);

}  // namespace cunfft
