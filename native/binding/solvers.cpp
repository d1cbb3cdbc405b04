#include "binding/solvers.h"

#include <span>

namespace binding {
namespace {

using namespace cunfft;

double fromZero(const Fields& fields, const char* name) {
  if (fields.number(name) < 0) fields.refuse(name, "a number from 0 up");
  return fields.number(name);
}

std::optional<ArrayFile> optionalInput(const Fields& request, const char* name) {
  const Fields inputs = request.object("inputs");
  return inputs.has(name) ? std::optional(inputs.arrayFile(name)) : std::nullopt;
}

OutputFile output(const Fields& request, const char* name) {
  return request.object("outputs").outputFile(name, readPrecision(request));
}

/// 0 for the exact sum.
double toleranceOf(const Fields& request) { return asksForExactSum(request) ? 0 : request.positive("tolerance"); }

Napi::Object part(const Napi::Object& value, const char* name) { return value.Get(name).As<Napi::Object>(); }

}  // namespace

Type3Request readType3Request(const Fields& request) {
  const Fields inputs = request.object("inputs");
  return {.dimensions = static_cast<int>(request.integer("dimensions", 1, maxDims)),
          .batch = request.integer("batch", 0),
          .nodes = inputs.arrayFile("nodes"),
          .samples = inputs.arrayFile("samples"),
          .targets = inputs.arrayFile("targets"),
          .output = output(request, "values"),
          .tolerance = toleranceOf(request),
          .units = request.choice<Units>("units", {"cycles", "radians"}),
          .sign = readSign(request),
          .verify = request.has("verify") ? request.integer("verify", 0) : 0};
}

DensityRequest readDensityRequest(const Fields& request) {
  return {.modes = readModes(request),
          .nodes = request.object("inputs").arrayFile("nodes"),
          .units = readUnits(request),
          .iterations = request.integer("iterations", 1),
          .output = output(request, "weights")};
}

InverseRequest readInverseRequest(const Fields& request) {
  TransformRequest adjoint = readTransformRequest(request, Direction::adjoint);
  adjoint.convention.sign = -adjoint.convention.sign;
  const Fields outputs = request.object("outputs");
  return {.adjoint = adjoint,
          .sensitivities = optionalInput(request, "sensitivities"),
          .iterations = request.integer("iterations", 1),
          .regularization = fromZero(request, "regularization"),
          .residual = request.has("residual") ? std::optional(fromZero(request, "residual")) : std::nullopt,
          .residuals = outputs.has("residuals") ? std::optional(outputs.outputFile("residuals", Precision::float64))
                                                : std::nullopt};
}

PeriodogramRequest readPeriodogramRequest(const Fields& request) {
  PeriodogramRequest read{
      .times = request.object("inputs").arrayFile("times"),
      .values = request.object("inputs").arrayFile("values"),
      .errors = optionalInput(request, "errors"),
      .offsets = optionalInput(request, "offsets"),
      .precision = readPrecision(request),
      .normalization = request.choice<Normalization>("normalization", {"standard", "model", "log", "psd"}),
      .peakCount = request.integer("peaks", 0, INT32_MAX),
      .tolerance = toleranceOf(request)};
  if (request.object("outputs").has("peaks"))
    read.peaks = request.object("outputs").outputFile("peaks", Precision::float64);
  if (request.object("outputs").has("power")) read.power = output(request, "power");
  if (request.object("outputs").has("failures")) read.failures = output(request, "failures");
  const Fields frequencies = request.object("frequencies");
  if (frequencies.has("max")) {
    read.highestFrequency = frequencies.positive("max");
  } else {
    read.frequencies = {fromZero(frequencies, "start"), frequencies.positive("step"),
                        frequencies.integer("count", 1, INT32_MAX)};
  }
  return read;
}

Napi::Object toValue(Napi::Env env, const InverseResult& result) {
  auto value = toValue(env, result.job);
  part(value, "settings").Set("toeplitz", result.toeplitz);
  part(value, "settings").Set("residual", result.residual);
  constexpr size_t mostListed = 1000;
  part(value, "report")
      .Set("residuals", toList(env, std::span(result.residuals).last(std::min(result.residuals.size(), mostListed))));
  part(value, "report").Set("steps", static_cast<double>(result.residuals.size()));
  part(value, "report").Set("converged", result.converged);
  return value;
}

Napi::Object toValue(Napi::Env env, const PeriodogramResult& result) {
  auto frequencies = Napi::Object::New(env);
  frequencies["start"] = result.frequencies.start;
  frequencies["step"] = result.frequencies.step;
  frequencies["count"] = static_cast<double>(result.frequencies.count);
  auto errors = Napi::Array::New(env);
  for (const CurveError& error : result.curveErrors) {
    auto entry = Napi::Object::New(env);
    entry["curve"] = static_cast<double>(error.curve);
    entry["code"] = error.code;
    entry["detail"] = error.detail;
    errors.Set(errors.Length(), entry);
  }
  auto edges = Napi::Array::New(env);
  for (const EdgePeak& edge : result.edgePeaks) {
    auto entry = Napi::Object::New(env);
    entry["curve"] = static_cast<double>(edge.curve);
    entry["peak"] = static_cast<double>(edge.peak);
    edges.Set(edges.Length(), entry);
  }
  auto value = toValue(env, result.job);
  part(value, "report").Set("frequencies", frequencies);
  part(value, "report").Set("curveErrors", errors);
  part(value, "report").Set("failedCurves", static_cast<double>(result.failedCurves));
  part(value, "report").Set("edgePeaks", edges);
  return value;
}

}  // namespace binding
