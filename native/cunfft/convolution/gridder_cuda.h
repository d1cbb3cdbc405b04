#pragma once

#include <optional>

#include "cunfft/convolution/gridder.h"
#include "cunfft/sort/tiling_cuda.h"

namespace cunfft {

/// Without a tiling the nodes stay unsorted, and the general kernels run.
std::unique_ptr<Gridder> makeCudaGridder(const Geometry& geometry, const std::optional<Tiling>& tiling);

}  // namespace cunfft
