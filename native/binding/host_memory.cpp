#include "binding/host_memory.h"

#include "binding/results.h"
#include "cunfft/device/shared_memory.h"

namespace binding {
namespace {

using cunfft::SharedMemory;

class HostMemory : public Napi::ObjectWrap<HostMemory> {
 public:
  explicit HostMemory(const Napi::CallbackInfo& call) : ObjectWrap(call) {
    const Napi::Env env = call.Env();
    const size_t size = call[1].ToNumber().Int64Value();
    memory_ = translatingErrors(env, [&] { return std::make_shared<SharedMemory>(call[0].ToString(), size); });
    const auto buffer = Napi::ArrayBuffer::New(env, memory_->data(), size, [kept = memory_](Napi::Env, void*) {});
    auto self = call.This().As<Napi::Object>();
    self["bytes"] = Napi::Uint8Array::New(env, size, buffer, 0);
    self["descriptor"] = memory_->descriptor();
  }

  ~HostMemory() override {
    if (memory_) memory_->close();
  }

  void pin(const Napi::CallbackInfo& call) {
    if (memory_) memory_->pin(call[0].ToNumber());
  }

  void close(const Napi::CallbackInfo& /*call*/) {
    if (memory_) std::exchange(memory_, nullptr)->close();
  }

 private:
  std::shared_ptr<SharedMemory> memory_;
};

}  // namespace

Napi::Function defineHostMemory(Napi::Env env) {
  return HostMemory::DefineClass(
      env, "HostMemory",
      {HostMemory::InstanceMethod("pin", &HostMemory::pin), HostMemory::InstanceMethod("close", &HostMemory::close)});
}

}  // namespace binding
