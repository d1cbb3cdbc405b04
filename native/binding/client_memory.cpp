// The TypeScript client's copies to and from a session's shared memory.
//
// Every method is synchronous, and returns after about a millisecond with how far it has come. So no thread uses an
// array or a mapping while JavaScript runs, which might free either.

#include "binding/client_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "binding/results.h"
#include "cunfft/core/host_limits.h"
#include "cunfft/core/thread_pool.h"

namespace binding {
namespace {

using Bytes = std::span<uint8_t>;

constexpr std::chrono::microseconds stepTime{900};
constexpr int mostThreads = 16;
constexpr size_t pageBytes = size_t{4} << 10;
constexpr size_t hugePageBytes = size_t{2} << 20;
constexpr size_t pieceBytes = size_t{128} << 10;
/// Less is copied before other threads would have woken.
constexpr size_t leastThreadedBytes = size_t{1} << 20;
/// A card is slow to overwrite what a core still has in its own cache. So a read takes only n threads for n² times
/// this.
constexpr double bytesPerSquaredReader = 512 << 10;

/// Leaves nothing in this core's cache, from which a card would read at a fifth of its speed.
void copyPastCache(uint8_t* target, const uint8_t* source, size_t size) {
  size_t done = 0;
#ifdef __SSE2__
  if (reinterpret_cast<uintptr_t>(target) % sizeof(__m128i) == 0) {
    for (; done + sizeof(__m128i) <= size; done += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(target + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
    }
    _mm_sfence();
  }
#endif
  std::memcpy(target + done, source + done, size - done);
}

Bytes bytesOf(Napi::Value value) {
  auto array = value.As<Napi::Uint8Array>();
  return {array.Data(), array.ByteLength()};
}

/// What follows `offset` in `bytes`. It throws unless that is at least `least` bytes.
Bytes restOf(Bytes bytes, Napi::Value offset, size_t least) {
  const size_t start = offset.As<Napi::Number>().Int64Value();
  if (start > bytes.size() || least > bytes.size() - start) {
    throw Napi::RangeError::New(offset.Env(), "the values do not lie within the memory");
  }
  return bytes.subspan(start);
}

/// Unmapping takes milliseconds for every hundred megabytes, so it is kept off the event loop.
class Unmapping : public Napi::AsyncWorker {
 public:
  Unmapping(Napi::Env env, Bytes bytes) : AsyncWorker(env), bytes_(bytes) {}

 private:
  void Execute() override { munmap(bytes_.data(), bytes_.size()); }

  Bytes bytes_;
};

class Mapping : public Napi::ObjectWrap<Mapping> {
 public:
  explicit Mapping(const Napi::CallbackInfo& call) : ObjectWrap(call) {
    const int file = call[0].As<Napi::Number>();
    // A file that shrank under its mapping would end the process at the next copy.
    const int seals = fcntl(file, F_GET_SEALS);
    struct stat status;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(file, &status) != 0) {
      throw Napi::Error::New(call.Env(), "the memory is not sealed against shrinking");
    }
    writable_ = (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDWR;
    void* start = mmap(nullptr, status.st_size, PROT_READ | (writable_ ? PROT_WRITE : 0), MAP_SHARED, file, 0);
    if (start == MAP_FAILED) throw Napi::Error::New(call.Env(), std::strerror(errno));
    bytes_ = {static_cast<uint8_t*>(start), static_cast<size_t>(status.st_size)};
  }

  ~Mapping() override {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }

  Bytes readable() const { return bytes_; }
  Bytes writable() const { return writable_ ? bytes_ : Bytes(); }

  void close(const Napi::CallbackInfo& call) {
    if (!bytes_.empty()) (new Unmapping(call.Env(), std::exchange(bytes_, {})))->Queue();
  }

 private:
  Bytes bytes_;
  bool writable_ = false;
};

class Copier : public Napi::ObjectWrap<Copier> {
 public:
  explicit Copier(const Napi::CallbackInfo& call) : ObjectWrap(call) {
    translatingErrors(call.Env(), [&] { pool_.emplace(std::min(cunfft::usableCores(), mostThreads)); });
  }

  Napi::Value write(const Napi::CallbackInfo& call) {
    const Bytes values = bytesOf(call[1]);
    const Bytes memory = restOf(Mapping::Unwrap(call[0].ToObject())->writable(), call[2], values.size());
    return Napi::Number::New(call.Env(), copy(memory.data(), values, mostThreads, copyPastCache));
  }

  Napi::Value read(const Napi::CallbackInfo& call) {
    const Bytes target = bytesOf(call[1]);
    const Bytes memory = restOf(Mapping::Unwrap(call[0].ToObject())->readable(), call[2], target.size());
    const auto threads = static_cast<int>(std::sqrt(static_cast<double>(target.size()) / bytesPerSquaredReader));
    return Napi::Number::New(call.Env(), copy(target.data(), memory.first(target.size()), threads, std::memcpy));
  }

  Napi::Value touch(const Napi::CallbackInfo& call) {
    const Bytes fresh = bytesOf(call[0]);
    const size_t toBoundary = -reinterpret_cast<uintptr_t>(fresh.data()) % hugePageBytes;
    const size_t hugeStart = std::min(toBoundary, fresh.size());
    const size_t hugeEnd = fresh.size() - (fresh.size() - hugeStart) % hugePageBytes;
    madvise(fresh.data() + hugeStart, hugeEnd - hugeStart, MADV_HUGEPAGE);
    // A huge page is one piece, since each thread that faulted on it would clear one of its own.
    const auto endOf = [&](size_t start) {
      if (start < hugeStart) return std::min(start + pieceBytes, hugeStart);
      return start + (start < hugeEnd ? hugePageBytes : pieceBytes);
    };
    const size_t done = step(fresh.size(), mostThreads, endOf, [&](size_t start, size_t end) {
      for (size_t at = start; at < end; at += pageBytes) fresh[at] = 0;
    });
    return Napi::Number::New(call.Env(), done);
  }

 private:
  template <class CopyPiece>
  size_t copy(uint8_t* target, Bytes source, int threads, const CopyPiece& copyPiece) {
    return step(
        source.size(), threads, [](size_t start) { return start + pieceBytes; },
        [&](size_t start, size_t end) { copyPiece(target + start, source.data() + start, end - start); });
  }

  /// Works through `size` bytes in pieces, from the front, until the time is up. Returns how many are done.
  template <class EndOf, class Work>
  size_t step(size_t size, int threads, const EndOf& endOf, const Work& work) {
    const auto until = std::chrono::steady_clock::now() + stepTime;
    std::atomic<size_t> next = 0;
    pool_->run(size < leastThreadedBytes ? 1 : std::min(threads, pool_->size()),
               [&](int64_t /*index*/, int /*thread*/) {
                 for (size_t start = next; start < size && (start == 0 || std::chrono::steady_clock::now() < until);
                      start = next) {
                   const size_t end = std::min(endOf(start), size);
                   if (next.compare_exchange_strong(start, end)) work(start, end);
                 }
               });
    return next;
  }

  std::optional<cunfft::ThreadPool> pool_;
};

}  // namespace

Napi::Object defineClientMemory(Napi::Env env) {
  auto classes = Napi::Object::New(env);
  classes["Mapping"] = Mapping::DefineClass(env, "Mapping", {Mapping::InstanceMethod("close", &Mapping::close)});
  classes["Copier"] = Copier::DefineClass(
      env, "Copier",
      {Copier::InstanceMethod("write", &Copier::write), Copier::InstanceMethod("read", &Copier::read),
       Copier::InstanceMethod("touch", &Copier::touch)});
  return classes;
}

}  // namespace binding
