#include "binding/host_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "binding/descriptor.h"
#include "binding/results.h"
#include "cunfft/core/error.h"

namespace binding {
namespace {

using namespace cunfft;

void require(bool succeeded) {
  if (!succeeded) throw Error(code::callRefused, text("The worker could not get host memory: ", std::strerror(errno)));
}

class HostMemory : public Napi::ObjectWrap<HostMemory> {
 public:
  explicit HostMemory(const Napi::CallbackInfo& call) : ObjectWrap(call), size_(call[1].ToNumber().Int64Value()) {
    const Napi::Env env = call.Env();
    translatingErrors(env, [&] { map(call[0].ToString()); });
    const auto unmap = [size = size_](Napi::Env /*env*/, void* data) { munmap(data, size); };
    const auto buffer = Napi::ArrayBuffer::New(env, data_, size_, unmap);
    buffer_ = Napi::Persistent(buffer);
    auto self = call.This().As<Napi::Object>();
    self["bytes"] = Napi::Uint8Array::New(env, size_, buffer, 0);
    self["descriptor"] = file_.get();
  }

  void close(const Napi::CallbackInfo& /*call*/) {
    if (!file_) return;
    // The addresses stay valid until the last view is collected, so that a stale one harms nothing.
    mmap(data_, size_, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    file_.close();
    buffer_.Reset();
  }

 private:
  void map(const std::string& name) {
    file_ = Descriptor(memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING));
    require(static_cast<bool>(file_));
    require(ftruncate(file_.get(), static_cast<off_t>(size_)) == 0);
    // A client that could shorten the file would end this process with SIGBUS.
    require(fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0);
    data_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    require(data_ != MAP_FAILED);
  }

  size_t size_;
  Descriptor file_;
  void* data_ = nullptr;
  Napi::Reference<Napi::ArrayBuffer> buffer_;
};

}  // namespace

Napi::Function defineHostMemory(Napi::Env env) {
  return HostMemory::DefineClass(env, "HostMemory", {HostMemory::InstanceMethod("close", &HostMemory::close)});
}

}  // namespace binding
