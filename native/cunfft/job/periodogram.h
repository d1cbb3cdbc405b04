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
  /// One byte for each curve: a `Failure`.
  std::optional<OutputFile> failures;
  /// Of `power`. The peaks are always double.
  Precision precision = Precision::float64;
  /// If there is none, the grid follows from `highestFrequency` and the longest curve.
  std::optional<FrequencyGrid> frequencies;
  double highestFrequency = 0;
  Normalization normalization = Normalization::standard;
  int64_t peakCount = 0;
  /// 0 for exact fits throughout.
  double tolerance = 0;
};

enum class Failure : uint8_t { none, invalidInput, nonFiniteInput, resultOverflow };

struct CurveError {
  int64_t curve;
  const char* code;
  std::string detail;
};

/// A peak at the first or last frequency of the grid.
struct EdgePeak {
  int64_t curve;
  int64_t peak;
};

struct PeriodogramResult {
  JobResult job;
  FrequencyGrid frequencies;
  int64_t failedCurves = 0;
  /// Only the first of each.
  std::vector<CurveError> curveErrors;
  std::vector<EdgePeak> edgePeaks;
};

PeriodogramResult runPeriodogram(Context& context, const PeriodogramRequest& request);

}  // namespace cunfft
