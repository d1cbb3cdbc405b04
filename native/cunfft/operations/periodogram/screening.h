#pragma once

#include "cunfft/operations/periodogram/peaks.h"

namespace cunfft {

/// Lists the same peaks as `pickPeaks` without the whole spectra, where the back end has a quicker way to them. It
/// takes the curves that it has settled out of `members`, and returns the last transform that it used.
std::optional<Geometry> screenPeaks(Context& context, const CurveBatch& batch, std::vector<int32_t>& members,
                                    const SpectrumMaker::Settings& settings, PeakTable& table,
                                    const SpectrumMaker::Advance& advance);

}  // namespace cunfft
