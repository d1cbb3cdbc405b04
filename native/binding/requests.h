#pragma once

// From JavaScript values to the library's structs. src/workers/addon-types.ts describes the values.

#include <napi.h>

#include "cunfft/job/transform.h"

namespace binding {

/// Reads an object's properties, and throws invalid_input for one of the wrong type or range.
class Fields {
 public:
  Fields(Napi::Value value, std::string path);

  bool has(const char* name) const { return !object_.Get(name).IsUndefined(); }
  Fields object(const char* name) const { return {object_.Get(name), pathOf(name)}; }
  bool boolean(const char* name) const;
  double number(const char* name) const;
  double positive(const char* name) const;
  int64_t integer(const char* name, int64_t least, int64_t most = maxSafeInteger) const;
  std::vector<int64_t> integers(const char* name, int64_t least) const;
  std::string string(const char* name) const;
  /// The place of the property's string among `choices`, as an enum that lists them in that order.
  template <class Enum>
  Enum choice(const char* name, std::initializer_list<const char*> choices) const {
    return static_cast<Enum>(indexAmong(name, choices));
  }

  cunfft::ArrayFile arrayFile(const char* name) const;
  cunfft::OutputFile outputFile(const char* name, cunfft::Precision precision) const;

  [[noreturn]] void refuse(const char* name, const std::string& expected) const;

 private:
  static constexpr int64_t maxSafeInteger = (int64_t{1} << 53) - 1;

  std::string pathOf(const char* name) const { return path_.empty() ? name : path_ + "." + name; }
  int indexAmong(const char* name, std::initializer_list<const char*> choices) const;

  Napi::Object object_;
  std::string path_;
};

cunfft::DeviceConfig readDeviceConfig(const Fields& config);

// Fields that several operations have.
std::vector<int64_t> readModes(const Fields& request);
cunfft::Precision readPrecision(const Fields& request);
cunfft::NodeUnits readUnits(const Fields& request);
int readSign(const Fields& request);
bool asksForExactSum(const Fields& request);

cunfft::TransformRequest readTransformRequest(const Fields& request, cunfft::Direction direction);

}  // namespace binding
