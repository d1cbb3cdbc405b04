#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

namespace cunfft {

/// The stable codes that callers see.
namespace code {
inline constexpr const char* invalidInput = "invalid_input";
inline constexpr const char* nonFiniteInput = "non_finite_input";
inline constexpr const char* nodeOutOfRange = "node_out_of_range";
inline constexpr const char* toleranceUnreachable = "tolerance_unreachable";
inline constexpr const char* resultOverflow = "result_overflow";
inline constexpr const char* outOfMemory = "out_of_memory";
inline constexpr const char* callRefused = "call_refused";
inline constexpr const char* canceled = "canceled";
inline constexpr const char* ioError = "io_error";
inline constexpr const char* diskFull = "disk_full";
inline constexpr const char* deviceError = "device_error";
inline constexpr const char* internalError = "internal_error";
}  // namespace code

class Error : public std::runtime_error {
 public:
  Error(const char* code, const std::string& message, std::string field = {})
      : std::runtime_error(message), code(code), field(std::move(field)) {}

  const char* code;
  /// The request's field at fault, if one is.
  std::string field;
};

/// Thrown when single-precision arithmetic turns out not to hold. The job starts again in double.
struct NeedsDouble {};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

}  // namespace cunfft
