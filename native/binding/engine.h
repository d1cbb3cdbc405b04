#pragma once

#include <napi.h>

namespace binding {

/// The JavaScript class `Engine`.
Napi::Function defineEngine(Napi::Env env);

}  // namespace binding
