// A tournament. In each round a thread takes every n-th candidate of one curve, so that neighbouring threads read
// neighbouring ones, and keeps the best in a heap. The heaps are the next round's candidates, until one is left.

#include "cunfft/device/rows.h"
#include "cunfft/solve/lomb_scargle.h"

namespace cunfft {
namespace {

/// How many times fewer candidates a round leaves.
constexpr int64_t thinning = 16;

struct alignas(16) Peak {
  double power = -1;
  int64_t index = -1;

  CUNFFT_PORTABLE bool beats(Peak other) const {
    return power > other.power || (power == other.power && index < other.index);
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

struct LocalMaxima {
  const double* powers;
  int64_t count;

  CUNFFT_PORTABLE Peak operator()(int64_t curve, int64_t index) const {
    if (index == 0 || index + 1 == count) return {};
    const double* power = powers + curve * count + index;
    const double before = power[-1], own = power[0], after = power[1];
    return own > before && own >= after ? Peak{own, index} : Peak{};
  }
};

/// Returns the heaps, and sets `length` to the number of their peaks for each curve.
template <class Candidates>
Buffer playRound(Device& device, Candidates candidates, int64_t curves, int64_t wanted, int64_t& length) {
  const int64_t count = length;
  const int64_t lanes = ceilDiv(count, thinning * wanted);
  length = lanes * wanted;
  Buffer result = device.allocate(curves * length * sizeof(Peak));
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
  forEachInRows(device, "peakRound", curves, lanes, play, ceilDiv(1024, wanted));
  return result;
}

}  // namespace

Buffer pickPeaks(Device& device, const Spectra& spectra, int64_t curves, int64_t wanted) {
  if (wanted == 0) return {};
  const FrequencyGrid frequencies = spectra.frequencies;
  int64_t length = frequencies.count;
  Buffer winners = playRound(device, LocalMaxima{spectra.powers, length}, curves, wanted, length);
  while (length > wanted) {
    winners = playRound(device, ValueTable<Peak>{winners.data<Peak>(), length}, curves, wanted, length);
  }

  Buffer result = device.allocate(curves * wanted * 2 * sizeof(double));
  Peak* heaps = winners.data<Peak>();
  double* rows = result.data<double>();
  const auto empty = [=] CUNFFT_PORTABLE(int64_t curve) {
    Peak* heap = heaps + curve * wanted;
    for (int64_t rank = wanted - 1; rank >= 0; --rank) {
      const Peak lowest = heap[0];
      double* row = rows + 2 * (curve * wanted + rank);
      row[0] = lowest.index < 0 ? NAN : frequencies.at(lowest.index).high;
      row[1] = lowest.index < 0 ? NAN : lowest.power;
      replaceLowest(heap, rank, heap[rank]);
    }
  };
  forEach(device, "sortPeaks", curves, empty, ceilDiv(1024, wanted));
  return result;
}

}  // namespace cunfft
