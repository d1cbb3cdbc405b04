#pragma once

#include "cunfft/device/device.h"

namespace cunfft {

/// total += part, for `count` complex values in the device's memory.
void addTo(Device& device, void* total, const void* part, int64_t count, Precision precision);

}  // namespace cunfft
