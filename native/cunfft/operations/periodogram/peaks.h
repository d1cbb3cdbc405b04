#pragma once

#include <cstring>

#include "cunfft/operations/periodogram/spectra.h"

namespace cunfft {

/// Rounds a share to eight digits, so that the arithmetic's errors do not decide between peaks that are equal.
CUNFFT_PORTABLE inline double heightOf(double explained) {
  constexpr uint64_t lastPlace = uint64_t{1} << 26;
  uint64_t bits = 0;
  std::memcpy(&bits, &explained, sizeof(bits));
  bits = (bits + lastPlace / 2) / lastPlace * lastPlace;
  std::memcpy(&explained, &bits, sizeof(bits));
  return explained;
}

/// A local maximum of a curve's spectrum, or with the index −1 an empty place in a list of them.
struct Peak {
  /// On the curve's grid.
  int64_t index = -1;
  /// The steps from there to its top, once it is refined.
  double shift = 0;
  double explained = 0;

  /// Of equal peaks the one of the lowest frequency comes first.
  bool beats(const Peak& other) const {
    const double lead = heightOf(explained) - heightOf(other.explained);
    return lead > 0 || (lead == 0 && index < other.index);
  }
  Compensated frequency(const FrequencyGrid& grid) const { return plus(grid.at(index), {shift * grid.step, 0}); }
};

/// The highest peaks of each curve of a batch, highest first.
class PeakTable {
 public:
  PeakTable(int64_t curves, int64_t each) : each_(each), peaks_(curves * each) {}

  int64_t each() const { return each_; }
  /// All of a curve's places, and those that hold a peak.
  std::span<Peak> placesOf(int64_t curve) { return std::span(peaks_).subspan(curve * each_, each_); }
  std::span<Peak> of(int64_t curve) {
    const std::span<Peak> places = placesOf(curve);
    return {places.begin(), std::ranges::find(places, -1, &Peak::index)};
  }

 private:
  int64_t each_;
  std::vector<Peak> peaks_;
};

/// Lists the highest local maxima of the `members`, whose spectra these are. The grid's ends count, and a maximum that
/// ties with a lower alias does not. `tolerance` bounds a share's error.
void pickPeaks(Context& context, std::span<const int32_t> members, const Spectra& spectra, double tolerance,
               PeakTable& table);

}  // namespace cunfft
