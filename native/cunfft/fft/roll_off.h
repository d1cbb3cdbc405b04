#pragma once

#include "cunfft/device/context.h"
#include "cunfft/grid/geometry.h"

namespace cunfft {

/// One axis's roll-off for |k| from 0 to modes / 2, as reals of the geometry's arithmetic.
Buffer rollOffTable(Context& context, const Geometry& geometry, int axis);

}  // namespace cunfft
