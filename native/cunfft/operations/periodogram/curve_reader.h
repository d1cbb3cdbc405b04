#pragma once

#include "cunfft/arrays/load.h"
#include "cunfft/operations/periodogram/curves.h"
#include "cunfft/operations/requests_generated.h"

namespace cunfft {

struct CurveError {
  int64_t curve;
  const char* code;
  std::string detail;
};

/// Reads a job's curves on the host's threads, checks each on its own, and brings it to the form of `CurvePoint`.
class CurveReader {
 public:
  /// Throws if the offsets do not divide the points into curves.
  CurveReader(Context& context, const PeriodogramRequest& request);

  int64_t curves() const { return std::ssize(offsets_) - 1; }
  int64_t lengthOf(int64_t curve) const { return offsets_[curve + 1] - offsets_[curve]; }
  /// Of any curve's finite times.
  double longestSpan() const;

  /// Reads these curves into the host's memory. Those that fail are marked, and returned in order.
  std::vector<CurveError> read(Range curves, const FrequencyGrid& frequencies);
  /// The curves that were read last.
  CurveBatch upload();

 private:
  struct Columns;

  void readOffsets();
  std::vector<double> readFinite(const ArrayReader& array, Range range) const;
  Columns readColumns(int64_t curve) const;
  Curve prepare(int64_t curve, const FrequencyGrid& frequencies, CurvePoint* points) const;

  Context& context_;
  const PeriodogramRequest& request_;
  ArrayReader times_;
  ArrayReader values_;
  std::optional<ArrayReader> errors_;
  std::vector<int64_t> offsets_;
  std::vector<Curve> list_;
  /// Kept between batches, and not cleared, so that the reading threads are the first to touch it.
  std::unique_ptr<CurvePoint[]> points_;
  int64_t pointCount_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace cunfft
