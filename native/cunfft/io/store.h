#pragma once

#include "cunfft/device/device.h"
#include "cunfft/io/array_reader.h"
#include "cunfft/io/block.h"

namespace cunfft {

/// An existing file that takes little-endian, C-order values from `offset` on.
struct OutputFile {
  std::string path;
  size_t offset = 0;
  Precision precision = Precision::float64;
  /// Its name in errors, such as "outputs.samples".
  std::string field;
  /// Off where NaN has a meaning, and the range is the writer's care.
  bool checksRange = true;
};

/// Writes a block from the device, where it is in `arithmetic`: the output's precision or a wider one.
/// Refuses values that the output's precision cannot hold.
void storeValues(Device& device, const void* source, Precision arithmetic, const Block& block, Values values,
                 const OutputFile& output);

}  // namespace cunfft
