#include "binding/requests.h"

#include <climits>

#include "cunfft/core/error.h"

namespace binding {

using namespace cunfft;

Fields::Fields(Napi::Value value, std::string path) : path_(std::move(path)) {
  if (!value.IsObject()) throw Error(code::invalidInput, text(path_, ": expected an object"), path_);
  object_ = value.As<Napi::Object>();
}

void Fields::refuse(const char* name, const std::string& expected) const {
  const std::string came = object_.Get(name).ToString();
  throw Error(code::invalidInput, text(pathOf(name), ": expected ", expected, ", got ", came), pathOf(name));
}

bool Fields::boolean(const char* name) const {
  if (!object_.Get(name).IsBoolean()) refuse(name, "true or false");
  return object_.Get(name).As<Napi::Boolean>();
}

double Fields::number(const char* name) const {
  const Napi::Value value = object_.Get(name);
  if (!value.IsNumber() || !std::isfinite(value.As<Napi::Number>().DoubleValue())) refuse(name, "a finite number");
  return value.As<Napi::Number>();
}

double Fields::positive(const char* name) const {
  if (number(name) <= 0) refuse(name, "a positive number");
  return number(name);
}

int64_t Fields::integer(const char* name, int64_t least, int64_t most) const {
  const double value = number(name);
  if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(most)) {
    refuse(name, text("an integer from ", least, " to ", most));
  }
  return static_cast<int64_t>(value);
}

std::vector<int64_t> Fields::integers(const char* name, int64_t least) const {
  if (!object_.Get(name).IsArray()) refuse(name, "a list of integers");
  const Fields list = object(name);
  std::vector<int64_t> values(list.integer("length", 0));
  for (size_t index = 0; index < values.size(); ++index) values[index] = list.integer(text(index).c_str(), least);
  return values;
}

std::string Fields::string(const char* name) const {
  if (!object_.Get(name).IsString()) refuse(name, "a string");
  return object_.Get(name).As<Napi::String>();
}

int Fields::indexAmong(const char* name, std::initializer_list<const char*> choices) const {
  const std::string value = string(name);
  std::string listed;
  int index = 0;
  for (const char* choice : choices) {
    if (value == choice) return index;
    listed += text(index++ == 0 ? "" : " or ", choice);
  }
  refuse(name, listed);
}

ArrayFile Fields::arrayFile(const char* name) const {
  const Fields file = object(name);
  return {file.string("path"),          static_cast<size_t>(file.integer("offset", 0)),
          file.string("descr"),         file.integers("shape", 0),
          file.boolean("fortranOrder"), pathOf(name)};
}

OutputFile Fields::outputFile(const char* name, Precision precision) const {
  const Fields file = object(name);
  return {file.string("path"), static_cast<size_t>(file.integer("offset", 0)), precision, pathOf(name)};
}

DeviceConfig readDeviceConfig(const Fields& config) {
  const Fields options = config.object("options");
  const auto cap = [&](const char* name) { return static_cast<int>(options.integer(name, 1, INT_MAX)); };
  return {.index = static_cast<int>(config.integer("device", 0, INT_MAX)),
          .options = {.measuredTimes = options.boolean("MEASURED_TIMES"),
                      .debug = options.boolean("DEBUG"),
                      .printConfig = options.boolean("PRINT_CONFIG"),
                      .threadDim = cap("THREAD_DIM"),
                      .threadDimX = cap("THREAD_DIM_X"),
                      .threadDimY = cap("THREAD_DIM_Y"),
                      .maxNumThreads = cap("MAX_NUM_THREADS"),
                      .maxBlockDim = {cap("MAX_BLOCK_DIM_X"), cap("MAX_BLOCK_DIM_Y"), cap("MAX_BLOCK_DIM_Z")},
                      .maxGridDim = {cap("MAX_GRID_DIM_X"), cap("MAX_GRID_DIM_Y"), cap("MAX_GRID_DIM_Z")}},
          .threads = config.has("threads") ? static_cast<int>(config.integer("threads", 1, 4096)) : 0,
          .memoryBytes = config.has("memoryBytes") ? static_cast<size_t>(config.integer("memoryBytes", 1)) : 0,
          .tensorCores = !config.has("tensorCores") || config.boolean("tensorCores")};
}

std::vector<int64_t> readModes(const Fields& request) {
  std::vector<int64_t> modes = request.integers("modes", 1);
  if (modes.empty() || modes.size() > maxDims) request.refuse("modes", "1 to 3 sizes");
  return modes;
}

Precision readPrecision(const Fields& request) { return request.choice<Precision>("precision", {"single", "double"}); }

NodeUnits readUnits(const Fields& request) {
  if (request.has("units")) return {request.choice<Units>("units", {"cycles", "radians", "pixels"})};
  NodeUnits units;
  for (size_t axis = 0; request.has("period") && axis < readModes(request).size(); ++axis) {
    units.lengths.push_back(request.object("period").positive(text(axis).c_str()));
  }
  return units;
}

int readSign(const Fields& request) {
  const auto sign = static_cast<int>(request.integer("sign", -1, 1));
  if (sign == 0) request.refuse("sign", "1 or -1");
  return sign;
}

bool asksForExactSum(const Fields& request) { return request.choice<int>("method", {"fast", "direct"}) == 1; }

TransformRequest readTransformRequest(const Fields& request, Direction direction) {
  TransformRequest read;
  read.direction = direction;
  read.modes = readModes(request);
  read.batch = request.integer("batch", 0);

  const bool forward = read.direction == Direction::forward;
  const Fields inputs = request.object("inputs");
  read.nodes = inputs.arrayFile("nodes");
  read.data = inputs.arrayFile(forward ? "coefficients" : "samples");
  if (!forward && inputs.has("weights")) read.weights = inputs.arrayFile("weights");
  const Precision precision = readPrecision(request);
  read.output = request.object("outputs").outputFile(forward ? "samples" : "coefficients", precision);
  if (request.has("nodesId")) read.nodesId = request.string("nodesId");

  read.direct = asksForExactSum(request);
  if (request.has("window")) {
    const Fields window = request.object("window");
    read.gaussian = {static_cast<int>(window.integer("cutOff", 1, 16)), window.boolean("fastGaussian"),
                     window.number("oversampling")};
    if (read.gaussian->oversampling < 1.25 || read.gaussian->oversampling > 4)
      window.refuse("oversampling", "1.25 to 4");
  } else if (!read.direct) {
    read.tolerance = request.positive("tolerance");
  }
  read.units = readUnits(request);
  read.convention = {readSign(request), request.choice<ModeOrder>("modeOrder", {"centered", "fft"})};
  if (request.has("verify")) read.verify = request.integer("verify", 0);
  return read;
}

}  // namespace binding
