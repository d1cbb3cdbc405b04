#pragma once

// The solvers' requests and results, from and to JavaScript values.

#include "binding/requests.h"
#include "binding/results.h"
#include "cunfft/job/density.h"
#include "cunfft/job/inverse.h"
#include "cunfft/job/periodogram.h"
#include "cunfft/job/type3.h"

namespace binding {

cunfft::Type3Request readType3Request(const Fields& request);
cunfft::DensityRequest readDensityRequest(const Fields& request);
cunfft::InverseRequest readInverseRequest(const Fields& request);
cunfft::PeriodogramRequest readPeriodogramRequest(const Fields& request);

Napi::Object toValue(Napi::Env env, const cunfft::InverseResult& result);
Napi::Object toValue(Napi::Env env, const cunfft::PeriodogramResult& result);

template <class Result>
Napi::Object toValue(Napi::Env env, const cunfft::WholeBenchmark<Result>& result) {
  auto value = toValue(env, result.job);
  value["executeMs"] = result.milliseconds;
  value["withNodesMs"] = result.milliseconds;
  return value;
}

}  // namespace binding
