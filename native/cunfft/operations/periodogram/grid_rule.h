#pragma once

#include "cunfft/operations/periodogram/curve_source.h"
#include "cunfft/operations/periodogram/curves.h"

namespace cunfft {

/// Turns a request's `frequencies` into the grid of each curve.
class GridRule {
 public:
  /// For a range it reads all the times. The memory holds a spectrum of `mostFrequencies`.
  GridRule(Context& context, const PeriodogramRequest& request, const CurveSource& source, int64_t mostFrequencies);

  /// Whether each curve has the grid of its own span.
  bool isPerCurve() const { return isPerCurve_; }
  /// The grid that all share, or else the longest.
  const FrequencyGrid& longest() const { return longest_; }
  /// Throws invalid_input if a curve's own grid would be too long.
  FrequencyGrid gridOf(double span) const;

 private:
  struct Spans;

  Spans surveySpans(Context& context, const CurveSource& source) const;
  double countFor(double span) const;
  /// A span so short that its first step would pass the range is taken as one that just fits.
  double ownSpan(double span) const;
  FrequencyGrid gridFor(double span, int64_t most, const char* whose) const;

  int64_t mostFrequencies_;
  spec::FrequencyRange range_;
  /// The field that sets the highest frequency, and its unit.
  const char* field_ = "frequencies.max";
  const char* unit_ = "`max` is in cycles per unit of inputs.times";
  bool isPerCurve_ = false;
  FrequencyGrid longest_;
};

}  // namespace cunfft
