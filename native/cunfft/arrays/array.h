#pragma once

#include <vector>

#include "cunfft/arrays/arrival.h"
#include "cunfft/arrays/storage.h"
#include "cunfft/core/types.h"

namespace cunfft {

/// An array that an operation reads: values of any NumPy number type and layout, from `offset` on.
struct Source {
  Location location;
  size_t offset = 0;
  /// NumPy's type string, such as "<f8".
  std::string descr;
  std::vector<int64_t> shape;
  bool fortranOrder = false;
  /// Its name in errors, such as "inputs.nodes".
  std::string field;
  Arrival arrival;
  /// Names values that never change, for the cache. Empty, nothing that is made of them is kept.
  std::string id;
};

/// An array that an operation writes: little-endian values in C order, from `offset` on. A file must exist already.
struct Sink {
  Location location;
  size_t offset = 0;
  /// Its name in errors, such as "outputs.samples".
  std::string field;

  /// The rest of it, from so many bytes into its values.
  Sink after(size_t bytes) const { return {location, offset + bytes, field}; }
};

}  // namespace cunfft
