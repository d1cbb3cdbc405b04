#pragma once

#include "cunfft/operations/periodogram/curve_reader.h"
#include "cunfft/operations/periodogram/false_alarm.h"
#include "cunfft/operations/periodogram/peaks.h"

namespace cunfft {

/// Writes the outputs that have a few numbers for each curve, batch by batch, and keeps the lists of the report.
class BatchResults {
 public:
  BatchResults(Context& context, const PeriodogramRequest& request)
      : context_(context), request_(request), falseAlarm_(static_cast<int>(request.harmonics.value_or(1))) {}

  /// `curves` are the batch's among the job's.
  void storeFailures(Range curves, const std::vector<CurveError>& errors);
  void storePeaks(Range curves, const CurveBatch& batch, PeakTable& table);
  /// Each curve's first peak gives its period. `rows` are its points as they came.
  void storePeriods(Range curves, const CurveBatch& batch, PeakTable& table, std::span<const Range> rows) const;

  Record report() const {
    return {{"curveErrors", curveErrors_}, {"failedCurves", failedCurves_}, {"edgePeaks", edgePeaks_}};
  }

 private:
  Context& context_;
  const PeriodogramRequest& request_;
  FalseAlarm falseAlarm_;
  int64_t failedCurves_ = 0;
  /// Only the first of each.
  List curveErrors_;
  List edgePeaks_;
};

}  // namespace cunfft
