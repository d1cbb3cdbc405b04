#include "binding/stream.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "binding/requests.h"
#include "cunfft/core/descriptor.h"

namespace binding {
namespace {

enum class Direction { receive, send };

/// Blocks until all of it has moved. Returns 0, or the error's number.
int moveWhole(int socket, Direction direction, std::span<std::byte> piece) {
  while (!piece.empty()) {
    const ssize_t moved = direction == Direction::receive ? recv(socket, piece.data(), piece.size(), MSG_WAITALL)
                                                          : send(socket, piece.data(), piece.size(), MSG_NOSIGNAL);
    if (moved > 0) piece = piece.subspan(moved);
    if (moved == 0) return ECONNRESET;
    if (moved < 0 && errno != EINTR) return errno;
  }
  return 0;
}

class Stream : public Napi::ObjectWrap<Stream> {
 public:
  explicit Stream(const Napi::CallbackInfo& call)
      : ObjectWrap(call), socket_(fcntl(call[0].ToNumber().Int32Value(), F_DUPFD_CLOEXEC, 0)) {
    const int64_t idleMs = call[1].ToNumber().Int64Value();
    const timeval idle{idleMs / 1000, idleMs % 1000 * 1000};
    const auto limit = [&](int option) {
      return setsockopt(socket_.get(), SOL_SOCKET, option, &idle, sizeof idle) == 0;
    };
    if (!socket_ || fcntl(socket_.get(), F_SETFL, 0) != 0 || !limit(SO_RCVTIMEO) || !limit(SO_SNDTIMEO)) {
      throw Napi::Error::New(call.Env(), std::strerror(errno));
    }
    try {
      thread_ = std::thread([this] { serve(); });
    } catch (const std::system_error& error) {
      throw Napi::Error::New(call.Env(), error.what());
    }
  }

  ~Stream() override { stop(); }

  Napi::Value receive(const Napi::CallbackInfo& call) { return start(call, Direction::receive); }
  Napi::Value send(const Napi::CallbackInfo& call) { return start(call, Direction::send); }
  void close(const Napi::CallbackInfo& /*call*/) { stop(); }

 private:
  struct Transfer {
    Direction direction;
    std::vector<std::span<std::byte>> pieces;
    std::function<void(int error)> finish;
  };

  Napi::Value start(const Napi::CallbackInfo& call, Direction direction) {
    const Napi::Env env = call.Env();
    if (!held_.empty() || !thread_.joinable()) throw Napi::Error::New(env, "the stream is busy or closed");
    HeldMemory held;
    Transfer transfer{direction, readPieces(call[0], held)};
    held_ = std::move(held);
    held_.push_back(Napi::Persistent(Value()));

    const auto promise = Napi::Promise::Deferred::New(env);
    const auto channel = Napi::ThreadSafeFunction::New(env, Napi::Function(), "nfft", 0, 1);
    transfer.finish = [=, this](int error) {
      const napi_status status = channel.NonBlockingCall([=, this](Napi::Env env, Napi::Function /*callback*/) {
        error == 0 ? promise.Resolve(env.Undefined())
                   : promise.Reject(Napi::Error::New(env, std::strerror(error)).Value());
        held_.clear();
      });
      if (status == napi_ok) channel.Release();
    };
    const std::lock_guard lock(mutex_);
    next_ = std::move(transfer);
    wake_.notify_one();
    return promise.Promise();
  }

  void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return next_ || closing_; });
      const std::optional<Transfer> transfer = std::exchange(next_, std::nullopt);
      lock.unlock();
      if (!transfer) return;
      int error = 0;
      for (const auto piece : transfer->pieces) {
        if (error == 0) error = moveWhole(socket_.get(), transfer->direction, piece);
      }
      transfer->finish(error);
    }
  }

  void stop() {
    if (!thread_.joinable()) return;
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    wake_.notify_one();
    // This ends a `recv` or `send` that is waiting.
    shutdown(socket_.get(), SHUT_RDWR);
    thread_.join();
    socket_.close();
  }

  cunfft::Descriptor socket_;
  /// The running transfer's memory, and this object.
  HeldMemory held_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<Transfer> next_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace

Napi::Function defineStream(Napi::Env env) {
  return Stream::DefineClass(
      env, "Stream",
      {Stream::InstanceMethod("receive", &Stream::receive), Stream::InstanceMethod("send", &Stream::send),
       Stream::InstanceMethod("close", &Stream::close)});
}

}  // namespace binding
