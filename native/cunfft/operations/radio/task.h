#pragma once

#include "cunfft/arrays/store.h"
#include "cunfft/operations/radio/observation.h"

namespace cunfft {

/// A request for `image` or `predict`, with its arrays open. An image with a model does both, and subtracts.
struct RadioTask {
  Sky sky;
  Observation observation;
  /// The images to predict from.
  std::optional<ArrayReader> model;
  Output output;
  int64_t batch;
  /// Whether the visibilities are those of a source at the middle pixel.
  bool isPsf = false;

  bool makesImages() const { return output.values == Values::real; }
  /// Of one item.
  int64_t outputs() const { return makesImages() ? sky.count() : observation.count(); }

  Buffer loadModel(Context& context, int64_t item, Precision precision) const {
    return loadValues(context, *model, Block::ofRow({item * sky.count(), sky.count()}), Values::real, precision);
  }
};

inline Buffer zeros(Context& context, size_t bytes) {
  Buffer buffer = context.allocate(bytes);
  context.clear(buffer.data(), bytes);
  return buffer;
}

}  // namespace cunfft
