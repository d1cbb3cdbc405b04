#include "cunfft/operations/periodogram/screening.h"

namespace cunfft {

/// A GPU takes the whole spectra, whose many threads and long FFTs suit it.
std::optional<Geometry> screenPeaks(Context& /*context*/, const CurveBatch& /*batch*/,
                                    std::vector<int32_t>& /*members*/, const SpectrumMaker::Settings& /*settings*/,
                                    PeakTable& /*table*/, const SpectrumMaker::Advance& /*advance*/) {
  return std::nullopt;
}

}  // namespace cunfft
