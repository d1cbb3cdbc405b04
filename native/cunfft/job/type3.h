#pragma once

#include "cunfft/job/transform.h"

namespace cunfft {

struct Type3Request {
  int dimensions = 1;
  int64_t batch = 1;
  ArrayFile nodes;
  ArrayFile samples;
  ArrayFile targets;
  OutputFile output;
  /// 0 for the exact sum.
  double tolerance = 0;
  Units units = Units::cycles;
  int sign = 1;
  int64_t verify = 0;
};

JobResult runType3(Context& context, const Type3Request& request);

}  // namespace cunfft
