// A tournament. In each round a thread takes every n-th candidate of one curve, so that neighbouring threads read
// neighbouring ones, and keeps the best in a heap. The heaps are the next round's candidates, until one is left.

#include <cstring>

#include "cunfft/device/rows.h"
#include "cunfft/operations/periodogram/lomb_scargle.h"

namespace cunfft {
namespace {

/// How many times fewer candidates a round leaves.
constexpr int64_t thinning = 16;

/// Rounds a power to eight digits, so that the arithmetic's errors do not decide between peaks that are equal.
CUNFFT_PORTABLE double heightOf(double power) {
  constexpr uint64_t lastPlace = uint64_t{1} << 26;
  uint64_t bits = 0;
  std::memcpy(&bits, &power, sizeof(bits));
  bits = (bits + lastPlace / 2) / lastPlace * lastPlace;
  std::memcpy(&power, &bits, sizeof(bits));
  return power;
}

struct alignas(16) Peak {
  double height = -1;
  int64_t index = -1;

  CUNFFT_PORTABLE bool beats(Peak other) const {
    return height > other.height || (height == other.height && index < other.index);
  }
};

/// Replaces the root of a heap that has its lowest peak there.
CUNFFT_PORTABLE void replaceLowest(Peak* heap, int64_t size, Peak peak) {
  int64_t place = 0;
  for (int64_t child = 1; child < size; child = 2 * place + 1) {
    if (child + 1 < size && heap[child].beats(heap[child + 1])) ++child;
    if (!peak.beats(heap[child])) break;
    heap[place] = heap[child];
    place = child;
  }
  heap[place] = peak;
}

/// Maxima of one curve's powers. A spectrum is mirrored at each multiple of its Nyquist frequency, if it has one.
struct LocalMaxima {
  Spectra spectra;
  double tolerance;

  CUNFFT_PORTABLE Peak operator()(int64_t curve, int64_t index) const {
    const int64_t count = spectra.frequencies.count;
    const double* power = spectra.powers + curve * count + index;
    const double own = power[0];
    const double before = index > 0 ? power[-1] : 0;
    const double after = index + 1 < count ? power[1] : 0;
    if (!(own > before)) return {};
    bool isPeak = own >= after;
    if (spectra.curves[curve].aliasing.rate > 0) {
      // A peak that rises into a mirror is listed on its near side.
      isPeak = isPeak ? !tiesWithLowerAlias(curve, index)
                      : !isMirrored(curve, index) && tiesWithLowerAlias(curve, index + 1);
    }
    return isPeak ? Peak{heightOf(own), index} : Peak{};
  }

  /// Where the lowest alias that the grid covers lies, in steps from the grid's start.
  CUNFFT_PORTABLE double lowestAlias(int64_t curve, int64_t index) const {
    const Aliasing& aliasing = spectra.curves[curve].aliasing;
    const FrequencyGrid& grid = spectra.frequencies;
    const double least = std::fmax(0.0, grid.start - aliasing.peakSteps * grid.step);
    const double frequency = grid.at(index).high;
    const double shifted = (frequency - least) / aliasing.rate;
    const double mirrored = (-frequency - least) / aliasing.rate;
    const double above = std::fmin(shifted - std::floor(shifted), mirrored - std::floor(mirrored));
    return (least - grid.start + above * aliasing.rate) / grid.step;
  }

  /// Whether the grid covers a lower alias. A frequency on a mirror, as far as rounding tells, is its own alias.
  CUNFFT_PORTABLE bool isMirrored(int64_t curve, int64_t index) const {
    constexpr double sameFrequencySteps = 0.01;
    return index > 0 && lowestAlias(curve, index) < static_cast<double>(index) - sameFrequencySteps;
  }

  CUNFFT_PORTABLE bool tiesWithLowerAlias(int64_t curve, int64_t index) const {
    if (!isMirrored(curve, index)) return false;
    const Aliasing& aliasing = spectra.curves[curve].aliasing;
    if (spectra.frequencies.at(index).high <= aliasing.tiesUpTo) return true;
    const double alias = lowestAlias(curve, index);
    const auto below = static_cast<int64_t>(std::floor(std::fmax(alias, 0.0)));
    int64_t best = -1;
    for (int64_t near = below; near <= below + 1 && near < index; ++near) {
      if (std::fabs(static_cast<double>(near) - alias) > aliasing.peakSteps) continue;
      if (best < 0 || spectra.explained(curve, near) > spectra.explained(curve, best)) best = near;
    }
    return best >= 0 && !standsOut(curve, index, best);
  }

  /// Whether one peak is higher than another by more than the grid, the tolerance and the noise could make it.
  CUNFFT_PORTABLE bool standsOut(int64_t curve, int64_t index, int64_t other) const {
    // Fits that differ by less than this in χ², with the errors scaled to the residuals, are equally good.
    constexpr double tellingChiSquared = 4;
    const Aliasing& aliasing = spectra.curves[curve].aliasing;
    const double power = spectra.explained(curve, index);
    const double noise = tellingChiSquared * (1 - power) / static_cast<double>(spectra.curves[curve].points.count);
    const double top = topAt(curve, index);
    const double otherTop = topAt(curve, other);
    const double lead = top > 0 && otherTop > 0 ? top * (1 - aliasing.parabolaLoss) - otherTop
                                                : power * (1 - aliasing.samplingLoss) - spectra.explained(curve, other);
    return lead > tolerance + noise;
  }

  /// The top of the parabola through a local maximum and its neighbours, or 0 if there is none here.
  CUNFFT_PORTABLE double topAt(int64_t curve, int64_t index) const {
    if (index == 0 || index + 1 == spectra.frequencies.count) return 0;
    const double power = spectra.explained(curve, index);
    const double rise = power - spectra.explained(curve, index - 1);
    const double fall = power - spectra.explained(curve, index + 1);
    return rise > 0 && fall >= 0 ? power + (rise - fall) * (rise - fall) / (8 * (rise + fall)) : 0;
  }
};

/// Returns the heaps, and sets `length` to the number of their peaks for each curve.
template <class Candidates>
Buffer playRound(Context& context, Candidates candidates, int64_t curves, int64_t wanted, int64_t& length) {
  const int64_t count = length;
  const int64_t lanes = ceilDiv(count, thinning * wanted);
  length = lanes * wanted;
  Buffer result = context.allocate(curves * length * sizeof(Peak));
  Peak* heaps = result.data<Peak>();
  const auto play = [=] CUNFFT_PORTABLE(int64_t curve, int64_t lane) {
    Peak* heap = heaps + (curve * lanes + lane) * wanted;
    Peak lowest;
    for (int64_t place = 0; place < wanted; ++place) heap[place] = lowest;
    for (int64_t index = lane; index < count; index += lanes) {
      const Peak peak = candidates(curve, index);
      if (!peak.beats(lowest)) continue;
      replaceLowest(heap, wanted, peak);
      lowest = heap[0];
    }
  };
  forEachInRows(context, "peakRound", curves, lanes, play, ceilDiv(1024, wanted));
  return result;
}

}  // namespace

Peaks pickPeaks(Context& context, const Spectra& spectra, int64_t curves, int64_t wanted, double tolerance) {
  const FrequencyGrid frequencies = spectra.frequencies;
  int64_t length = frequencies.count;
  Buffer winners = playRound(context, LocalMaxima{spectra, tolerance}, curves, wanted, length);
  while (length > wanted) {
    winners = playRound(context, ValueTable<Peak>{winners.data<Peak>(), length}, curves, wanted, length);
  }

  Peaks result{context.allocate(curves * wanted * 2 * sizeof(double)), context.allocate(curves * sizeof(EdgeRanks))};
  Peak* heaps = winners.data<Peak>();
  double* rows = result.rows.data<double>();
  EdgeRanks* edges = result.edges.data<EdgeRanks>();
  const double* powers = spectra.powers;
  const auto empty = [=] CUNFFT_PORTABLE(int64_t curve) {
    Peak* heap = heaps + curve * wanted;
    EdgeRanks ranks;
    for (int64_t rank = wanted - 1; rank >= 0; --rank) {
      const Peak lowest = heap[0];
      double* row = rows + 2 * (curve * wanted + rank);
      row[0] = lowest.index < 0 ? NAN : frequencies.at(lowest.index).high;
      row[1] = lowest.index < 0 ? NAN : powers[curve * frequencies.count + lowest.index];
      if (lowest.index == 0) ranks.first = static_cast<int32_t>(rank);
      if (lowest.index > 0 && lowest.index + 1 == frequencies.count) ranks.last = static_cast<int32_t>(rank);
      replaceLowest(heap, rank, heap[rank]);
    }
    edges[curve] = ranks;
  };
  forEach(context, "sortPeaks", curves, empty, ceilDiv(1024, wanted));
  return result;
}

}  // namespace cunfft
