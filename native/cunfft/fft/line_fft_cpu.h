#pragma once

#include <memory>

#include "cunfft/core/types.h"

namespace cunfft {

/// FFTW's transforms of one contiguous line. Any number of threads may run them at once.
template <class Real>
class LineFft {
 public:
  explicit LineFft(int64_t length);

  /// The lines must be apart, and aligned to cache lines. The source is left as it was.
  void operator()(const Complex<Real>* source, Complex<Real>* target, int sign) const;

 private:
  class Plans;
  std::shared_ptr<const Plans> plans_;
};

/// FFTW takes longer to plan a short line than to transform a whole grid of them, so no job is left to do it.
void planShortLines();

}  // namespace cunfft
