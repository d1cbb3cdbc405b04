#pragma once

#include "cunfft/operations/periodogram/preparation.h"

namespace cunfft {

struct CurveError {
  /// Within its batch.
  int64_t curve;
  const char* code;
  std::string detail;
};

/// Reads batches of curves on the host's threads. A bad curve fails alone.
class CurveReader {
 public:
  /// Of a device's memory.
  static constexpr double bytesPerPoint = 3 * sizeof(double) + 1;
  static constexpr double bytesPerCurve = sizeof(Curve) + sizeof(Band) + sizeof(Segment);

  CurveReader(Context& context, const PeriodogramRequest& request, const CurveSource& source, const GridRule& grids)
      : context_(context), request_(request), source_(source), grids_(grids) {}

  /// Reads the curves of these rows into the host's memory. Those that fail are marked, and returned in order.
  std::vector<CurveError> read(std::span<const Range> rows);
  /// The curves that were read last. The batch holds until the next are read.
  CurveBatch upload();

 private:
  void append(PreparedCurve prepared, int64_t firstPoint);

  Context& context_;
  const PeriodogramRequest& request_;
  const CurveSource& source_;
  const GridRule& grids_;
  std::vector<Curve> list_;
  std::vector<Band> bands_;
  std::vector<Segment> segments_;
  /// The times, the weights and the values. It is kept between batches and not cleared, so that the reading threads
  /// are the first to touch it.
  std::unique_ptr<double[]> columns_;
  int64_t pointCount_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace cunfft
