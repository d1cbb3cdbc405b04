#pragma once

#include "cunfft/device/context.h"

namespace cunfft {

/// total += part, for complex values in the device's memory. An empty total takes the part over.
void accumulate(Context& context, Buffer& total, Buffer part, Precision precision);

/// `count` complex doubles in the device's memory, as floats.
Buffer narrowed(Context& context, const void* values, int64_t count);

}  // namespace cunfft
