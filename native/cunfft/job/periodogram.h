#pragma once

#include "cunfft/job/transform.h"
#include "cunfft/solve/curves.h"

namespace cunfft {

struct PeriodogramRequest {
  ArrayFile times;
  ArrayFile values;
  std::optional<ArrayFile> errors;
  std::optional<ArrayFile> offsets;
  /// Without `peaks` the job only works out its frequencies.
  std::optional<OutputFile> peaks;
  std::optional<OutputFile> power;
  Precision precision = Precision::float64;
  /// If there is none, the grid follows from `highestFrequency` and the longest curve.
  std::optional<FrequencyGrid> frequencies;
  double highestFrequency = 0;
  Normalization normalization = Normalization::standard;
  int64_t peakCount = 0;
  /// 0 for exact fits throughout.
  double tolerance = 0;
};

struct CurveError {
  int64_t curve;
  const char* code;
  std::string detail;
};

struct PeriodogramResult {
  JobResult job;
  FrequencyGrid frequencies;
  std::vector<CurveError> curveErrors;
};

PeriodogramResult runPeriodogram(Context& context, const PeriodogramRequest& request);

}  // namespace cunfft
