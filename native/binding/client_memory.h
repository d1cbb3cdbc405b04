#pragma once

#include <napi.h>

namespace binding {

/// The classes `Mapping` and `Copier` of src/client/native-memory.ts.
Napi::Object defineClientMemory(Napi::Env env);

}  // namespace binding
