#include "binding/engine.h"

#include "binding/solvers.h"
#include "cunfft/core/error.h"
#include "cunfft/job/engine.h"

namespace binding {
namespace {

using cunfft::Context;

/// Runs on the engine's thread, and returns what makes the promise's value on the JavaScript thread.
using Outcome = std::function<Napi::Value(Napi::Env)>;
using Job = std::function<Outcome(Context&)>;

template <class Run>
Job jobOf(Run run) {
  return [run = std::move(run)](Context& context) -> Outcome {
    return [result = run(context)](Napi::Env env) { return toValue(env, result); };
  };
}

/// With `repeats`, a benchmark.
template <class Request, class Result>
Job solverJob(Result (*run)(Context&, const Request&), Request request, std::optional<int> repeats) {
  if (!repeats) return jobOf([=](Context& context) { return run(context, request); });
  return jobOf([=](Context& context) {
    return cunfft::WholeBenchmark<Result>{run(context, request),
                                          timeLessTransfers(context, *repeats, [&] { run(context, request); })};
  });
}

Job transformJob(cunfft::TransformRequest request, std::optional<int> repeats) {
  if (!repeats) return jobOf([=](Context& context) { return runTransform(context, request); });
  return jobOf([=](Context& context) { return benchmarkTransform(context, request, *repeats); });
}

Job readJob(const Fields& request, std::optional<int> repeats) {
  enum Operation { forward, adjoint, type3, density, inverse, periodogram };
  switch (
      request.choice<Operation>("operation", {"forward", "adjoint", "type3", "density", "inverse", "periodogram"})) {
    case forward:
      return transformJob(readTransformRequest(request, cunfft::Direction::forward), repeats);
    case adjoint:
      return transformJob(readTransformRequest(request, cunfft::Direction::adjoint), repeats);
    case type3:
      return solverJob(cunfft::runType3, readType3Request(request), repeats);
    case density:
      return solverJob(cunfft::runDensity, readDensityRequest(request), repeats);
    case inverse:
      return solverJob(cunfft::runInverse, readInverseRequest(request), repeats);
    default:
      return solverJob(cunfft::runPeriodogram, readPeriodogramRequest(request), repeats);
  }
}

class EngineObject : public Napi::ObjectWrap<EngineObject> {
 public:
  explicit EngineObject(const Napi::CallbackInfo& call) : ObjectWrap(call), env_(call.Env()) {
    translatingErrors(env_, [&] {
      if (call[0].IsObject() && call[0].As<Napi::Object>().InstanceOf(call.NewTarget().As<Napi::Function>())) {
        engine_ = cunfft::Engine::beside(Unwrap(call[0].As<Napi::Object>())->open());
        return;
      }
      const Fields config(call[0], "");
      std::optional<size_t> cacheBytes;
      if (config.has("cacheBytes")) cacheBytes = config.integer("cacheBytes", 0);
      engine_ = std::make_unique<cunfft::Engine>(readDeviceConfig(config), cacheBytes);
    });
  }

  Napi::Value run(const Napi::CallbackInfo& call) {
    return submit(call[1], [&] { return readJob({call[0], ""}, std::nullopt); });
  }

  Napi::Value benchmark(const Napi::CallbackInfo& call) {
    return submit({}, [&] { return readJob({call[0], ""}, call[1].ToNumber().Int32Value()); });
  }

  void cancel(const Napi::CallbackInfo& /*call*/) {
    if (engine_) engine_->cancel();
  }

  void close(const Napi::CallbackInfo& /*call*/) { engine_.reset(); }

  Napi::Value stats(const Napi::CallbackInfo& /*call*/) {
    return translatingErrors(env_, [&] {
      const cunfft::Engine& engine = open();
      return toRecord(env_, std::map<std::string, double>{{"memoryBytes", engine.device().budgetBytes()},
                                                          {"usedBytes", engine.device().usedBytes()},
                                                          {"cacheBytes", engine.cache().bytes()},
                                                          {"cacheHits", engine.cache().hits.load()},
                                                          {"cacheMisses", engine.cache().misses.load()}});
    });
  }

 private:
  cunfft::Engine& open() const {
    if (!engine_) throw cunfft::Error(cunfft::code::internalError, "the engine is closed");
    return *engine_;
  }

  Napi::Value submit(Napi::Value onProgress, const std::function<Job()>& read) {
    const auto promise = Napi::Promise::Deferred::New(env_);
    try {
      cunfft::Engine& engine = open();
      engine.submit(taskOf(read(), onProgress, promise));
    } catch (...) {
      promise.Reject(toError(env_, std::current_exception()).Value());
    }
    return promise.Promise();
  }

  cunfft::Engine::Task taskOf(Job job, Napi::Value onProgress, const Napi::Promise::Deferred& promise) {
    const bool reports = !onProgress.IsEmpty() && onProgress.IsFunction();
    // One channel for progress and the end keeps them in order, and keeps the process alive meanwhile.
    const auto channel =
        Napi::ThreadSafeFunction::New(env_, reports ? onProgress.As<Napi::Function>() : Napi::Function(), "nfft", 0, 1);
    const auto outcome = std::make_shared<Outcome>();
    // A running job keeps its engine from being collected.
    Ref();

    const auto run = [=](Context& context) { *outcome = job(context); };
    const auto report = [=](double done, double total) {
      channel.NonBlockingCall([=](Napi::Env env, Napi::Function callback) {
        callback({Napi::Number::New(env, done), Napi::Number::New(env, total)});
      });
    };
    const auto finish = [=, this](const std::exception_ptr& thrown) {
      const napi_status status = channel.NonBlockingCall([=, this](Napi::Env env, Napi::Function /*callback*/) {
        thrown ? promise.Reject(toError(env, thrown).Value()) : promise.Resolve((*outcome)(env));
        Unref();
      });
      if (status == napi_ok) channel.Release();
    };
    return {run, finish, reports ? report : cunfft::Progress::Listener()};
  }

  Napi::Env env_;
  std::unique_ptr<cunfft::Engine> engine_;
};

}  // namespace

Napi::Function defineEngine(Napi::Env env) {
  return EngineObject::DefineClass(env, "Engine",
                                   {EngineObject::InstanceMethod("run", &EngineObject::run),
                                    EngineObject::InstanceMethod("benchmark", &EngineObject::benchmark),
                                    EngineObject::InstanceMethod("cancel", &EngineObject::cancel),
                                    EngineObject::InstanceMethod("stats", &EngineObject::stats),
                                    EngineObject::InstanceMethod("close", &EngineObject::close)});
}

}  // namespace binding
