#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

/// The outputs of one vector that are checked.
struct Probes {
  std::vector<int64_t> outputs;
  std::vector<Complex<double>> exact;

  /// Adds to `exact` what `sum` writes to the device's memory.
  void add(Device& device, const std::function<void(void* output)>& sum);
};

/// About `wanted` of a batch's outputs, by vector.
std::map<int64_t, Probes> pickProbes(int64_t batch, int64_t outputs, int64_t wanted);
/// The relative error of those outputs in the file.
double storedError(const OutputFile& output, int64_t batch, int64_t outputs, const std::map<int64_t, Probes>& vectors);

/// The relative error of a sample of the stored outputs, against the exact sum of the inputs read afresh in double.
double measureError(Device& device, const TransformInputs& inputs);

}  // namespace cunfft
