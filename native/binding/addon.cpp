#include <napi.h>

#include "binding/client_memory.h"
#include "binding/engine.h"
#include "binding/host_memory.h"
#include "binding/results.h"
#include "binding/stream.h"
#include "build_options.h"

namespace binding {
namespace {

Napi::Object defaults(Napi::Env env) {
  auto options = Napi::Object::New(env);
#define NUMBER_OPTION(NAME) options[#NAME] = double{NFFT_DEFAULT_##NAME}
#define SWITCH_OPTION(NAME) options[#NAME] = NFFT_DEFAULT_##NAME > 0
  NUMBER_OPTION(CUT_OFF);
  SWITCH_OPTION(COM_FG_PSI);
  SWITCH_OPTION(CUNFFT_DOUBLE_PRECISION);
  SWITCH_OPTION(LARGE_INPUT);
  SWITCH_OPTION(MEASURED_TIMES);
  SWITCH_OPTION(MILLI_SEC);
  SWITCH_OPTION(DEBUG);
  SWITCH_OPTION(PRINT_CONFIG);
  NUMBER_OPTION(THREAD_DIM);
  NUMBER_OPTION(THREAD_DIM_X);
  NUMBER_OPTION(THREAD_DIM_Y);
  NUMBER_OPTION(MAX_NUM_THREADS);
  NUMBER_OPTION(MAX_BLOCK_DIM_X);
  NUMBER_OPTION(MAX_BLOCK_DIM_Y);
  NUMBER_OPTION(MAX_BLOCK_DIM_Z);
  NUMBER_OPTION(MAX_GRID_DIM_X);
  NUMBER_OPTION(MAX_GRID_DIM_Y);
  NUMBER_OPTION(MAX_GRID_DIM_Z);
  if (NFFT_DEFAULT_CUNFFT_DOUBLE_PRECISION < 0) options["CUNFFT_DOUBLE_PRECISION"] = env.Null();
  return options;
}

Napi::Value versions(const Napi::CallbackInfo& call) {
  return translatingErrors(call.Env(), [&] { return toRecord(call.Env(), cunfft::backendVersions()); });
}

Napi::Value devices(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  auto list = Napi::Array::New(env);
  for (const cunfft::DeviceInfo& device : translatingErrors(env, cunfft::listDevices)) {
    auto value = Napi::Object::New(env);
    value["index"] = device.index;
    value["name"] = device.name;
    value["memoryBytes"] = static_cast<double>(device.memoryBytes);
    value["processors"] = device.processors;
    value["architecture"] = device.architecture;
    value["limits"] = toRecord(env, device.limits);
    list.Set(list.Length(), value);
  }
  return list;
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["backend"] = cunfft::backendName();
  exports["defaults"] = defaults(env);
  exports["versions"] = Napi::Function::New(env, versions);
  exports["devices"] = Napi::Function::New(env, devices);
  exports["Engine"] = defineEngine(env);
  exports["HostMemory"] = defineHostMemory(env);
  exports["Stream"] = defineStream(env);
  exports["clientMemory"] = defineClientMemory(env);
  return exports;
}

}  // namespace
}  // namespace binding

using binding::initialize;
NODE_API_MODULE(nfft, initialize)
