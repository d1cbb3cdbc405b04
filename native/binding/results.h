#pragma once

// From the library's results and exceptions to JavaScript values.

#include <napi.h>

#include <exception>

#include "cunfft/engine/benchmark.h"

namespace binding {

Napi::Object toValue(Napi::Env env, const cunfft::JobResult& result);
Napi::Object toValue(Napi::Env env, const cunfft::BenchmarkResult& result);

/// The one place where exceptions get their `code` and `field`.
Napi::Error toError(Napi::Env env, const std::exception_ptr& thrown);

/// Runs `body` for a synchronous call from JavaScript.
template <class Body>
auto translatingErrors(Napi::Env env, const Body& body) {
  try {
    return body();
  } catch (...) {
    throw toError(env, std::current_exception());
  }
}

template <class Numbers>
Napi::Array toList(Napi::Env env, const Numbers& numbers) {
  auto list = Napi::Array::New(env);
  for (const auto number : numbers) list.Set(list.Length(), static_cast<double>(number));
  return list;
}

template <class Map>
Napi::Object toRecord(Napi::Env env, const Map& map) {
  auto record = Napi::Object::New(env);
  for (const auto& [name, value] : map) record.Set(name, value);
  return record;
}

}  // namespace binding
