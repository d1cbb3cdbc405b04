#include "cunfft/device/rows.h"
#include "cunfft/operations/periodogram/spectra.h"

namespace cunfft {

void setPending(Context& context, const Spectra& spectra, int64_t first, const std::vector<double>& shares) {
  const Spectra own = spectra;
  const Buffer buffer = context.copyOf(shares);
  const double* fitted = buffer.data<double>();
  forEach(context, "setPending", std::ssize(shares),
          [=] CUNFFT_PORTABLE(int64_t entry) { own.shares[own.pending[first + entry]] = fitted[entry]; });
}

void normalize(Context& context, const Spectra& spectra, Normalization normalization) {
  if (normalization == Normalization::standard) return;
  const Spectra own = spectra;
  forEachInRows(context, "normalize", own.rows, own.rowLength, [=] CUNFFT_PORTABLE(int64_t row, int64_t index) {
    own.at(row, index) = powerOf(own.at(row, index), normalization, own.curveOf(row).psdScale);
  });
}

}  // namespace cunfft
