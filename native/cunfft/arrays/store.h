#pragma once

#include "cunfft/arrays/array_reader.h"
#include "cunfft/arrays/block.h"
#include "cunfft/device/context.h"

namespace cunfft {

/// A sink, and how its values are to be stored.
struct Output {
  Sink sink;
  Precision precision;
  Values values = Values::complex;
  /// Off where NaN has a meaning, and the range is the writer's care.
  bool checksRange = true;

  /// What was stored, as one row.
  Source asSource(int64_t count) const;
};

/// Writes a block from the device, where it is in `arithmetic`: the output's precision or a wider one.
/// Refuses values that the output's precision cannot hold.
void storeValues(Context& context, const void* source, Precision arithmetic, const Block& block, const Output& output);

/// Writes bytes from the host, `offset` bytes into a sink's values.
void storeBytes(Context& context, std::span<const std::byte> bytes, size_t offset, const Sink& sink);

}  // namespace cunfft
