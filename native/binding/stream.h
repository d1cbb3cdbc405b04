#pragma once

#include <napi.h>

namespace binding {

/// The class `Stream` of src/workers/addon-types.ts.
Napi::Function defineStream(Napi::Env env);

}  // namespace binding
