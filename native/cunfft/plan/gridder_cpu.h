#pragma once

#include "cunfft/device/device.h"

namespace cunfft {

std::unique_ptr<Gridder> makeCpuGridder(Device& device, const Geometry& geometry, const Workload& workload);

}  // namespace cunfft
