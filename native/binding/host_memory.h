#pragma once

#include <napi.h>

namespace binding {

/// The class `HostMemory` of src/workers/addon-types.ts.
Napi::Function defineHostMemory(Napi::Env env);

}  // namespace binding
