// A stable counting sort with no atomics. A thread owns a chunk of consecutive visibilities, and a counter for each
// bin. The counters are summed in groups of chunks, so that the host has few to scan.

#include "cunfft/device/rows.h"
#include "cunfft/operations/radio/phasor.h"
#include "cunfft/operations/radio/w_order.h"

namespace cunfft {
namespace {

constexpr int64_t shortestChunk = 256;
constexpr int64_t chunksInGroup = 256;
constexpr uint32_t noSlot = WOrder::noSlot;

struct Chunks {
  int64_t visibilities;
  int64_t bins;
  int64_t length;

  CUNFFT_PORTABLE int64_t count() const { return ceilDiv(visibilities, length); }
  int64_t groups() const { return ceilDiv(count(), chunksInGroup); }
  CUNFFT_PORTABLE int64_t endOf(int64_t chunk) const {
    return (chunk + 1) * length < visibilities ? (chunk + 1) * length : visibilities;
  }
  CUNFFT_PORTABLE int64_t endOfGroup(int64_t group) const {
    return (group + 1) * chunksInGroup < count() ? (group + 1) * chunksInGroup : count();
  }
};

/// Neighbouring slots, which a thread reads and writes as one. On a GPU each write of less than a sector is slow.
struct alignas(32) Sector {
  static constexpr int length = 8;
  uint32_t slots[length];
};

/// A chunk's counters. Neighbouring channels mostly share a bin, so the last one's counter is held outside memory.
class Counters {
 public:
  CUNFFT_PORTABLE explicit Counters(uint32_t* values) : values_(values), held_(values[0]) {}
  CUNFFT_PORTABLE ~Counters() { values_[bin_] = held_; }

  CUNFFT_PORTABLE uint32_t take(uint32_t bin) {
    if (bin != bin_) {
      values_[bin_] = held_;
      held_ = values_[bin_ = bin];
    }
    return held_++;
  }

 private:
  uint32_t* values_;
  uint32_t bin_ = 0;
  uint32_t held_;
};

/// Leaves each visibility's bin in `sectors`. `usage` may be null.
void countBins(Context& context, Chunks chunks, Baselines baselines, WAxis axis, const uint8_t* usage, Sector* sectors,
               uint32_t* counters) {
  const auto count = [=] CUNFFT_PORTABLE(int64_t chunk) {
    const auto lastBin = static_cast<double>(chunks.bins - 1);
    Counters own(counters + chunk * chunks.bins);
    int64_t visibility = chunk * chunks.length;
    int64_t row = visibility / baselines.channels;
    int64_t channel = visibility - row * baselines.channels;
    while (visibility < chunks.endOf(chunk)) {
      Sector sector;
      CUNFFT_UNROLLED
      for (int index = 0; index < Sector::length; ++index, ++visibility) {
        sector.slots[index] = noSlot;
        if (visibility < chunks.visibilities && (!usage || usage[visibility])) {
          const double position = axis.positionOf(baselines.at(row, channel).w);
          sector.slots[index] = static_cast<uint32_t>(position < 0 ? 0 : position < lastBin ? position : lastBin);
          own.take(sector.slots[index]);
        }
        if (++channel == baselines.channels) channel = 0, ++row;
      }
      sectors[visibility / Sector::length - 1] = sector;
    }
  };
  forEach(context, "countBins", chunks.count(), count, 64);
}

/// Turns the counts into each chunk's first slot in each bin, and returns the bins' starts.
std::vector<int64_t> scanCounters(Context& context, Chunks chunks, uint32_t* counters) {
  std::vector<uint32_t> totals(chunks.groups() * chunks.bins);
  const Buffer onDevice = context.allocate(totals.size() * sizeof(uint32_t));
  uint32_t* groups = onDevice.data<uint32_t>();
  const auto sumGroup = [=] CUNFFT_PORTABLE(int64_t group, int64_t bin) {
    uint32_t sum = 0;
    for (int64_t chunk = group * chunksInGroup; chunk < chunks.endOfGroup(group); ++chunk) {
      sum += counters[chunk * chunks.bins + bin];
    }
    groups[group * chunks.bins + bin] = sum;
  };
  forEachInRows(context, "sumCounters", chunks.groups(), chunks.bins, sumGroup, 64);

  context.read(totals.data(), groups, onDevice.bytes());
  std::vector<int64_t> starts = {0};
  uint32_t next = 0;
  for (int64_t bin = 0; bin < chunks.bins; ++bin) {
    for (int64_t group = 0; group < chunks.groups(); ++group)
      next += std::exchange(totals[group * chunks.bins + bin], next);
    starts.push_back(next);
  }
  context.write(groups, totals.data(), onDevice.bytes());

  const auto scanGroup = [=] CUNFFT_PORTABLE(int64_t group, int64_t bin) {
    uint32_t slot = groups[group * chunks.bins + bin];
    for (int64_t chunk = group * chunksInGroup; chunk < chunks.endOfGroup(group); ++chunk) {
      const uint32_t count = counters[chunk * chunks.bins + bin];
      counters[chunk * chunks.bins + bin] = slot;
      slot += count;
    }
  };
  forEachInRows(context, "scanCounters", chunks.groups(), chunks.bins, scanGroup, 64);
  return starts;
}

void assignSlots(Context& context, Chunks chunks, Sector* sectors, uint32_t* counters) {
  const auto assign = [=] CUNFFT_PORTABLE(int64_t chunk) {
    Counters own(counters + chunk * chunks.bins);
    for (int64_t first = chunk * chunks.length; first < chunks.endOf(chunk); first += Sector::length) {
      Sector sector = sectors[first / Sector::length];
      CUNFFT_UNROLLED
      for (uint32_t& slot : sector.slots) {
        if (slot != noSlot) slot = own.take(slot);
      }
      sectors[first / Sector::length] = sector;
    }
  };
  forEach(context, "assignSlots", chunks.count(), assign, 64);
}

/// Calls `body(visibility, slot)` for the visibilities whose slots are in a range. Both count from their range's start.
template <class Body>
void forEachInSlots(Context& context, const char* name, const uint32_t* table, Range visibilities, Range slots,
                    Body body) {
  forEachInRows(context, name, 1, visibilities.count, [=] CUNFFT_PORTABLE(int64_t, int64_t index) {
    const int64_t slot = table[visibilities.first + index] - slots.first;
    if (slot >= 0 && slot < slots.count) body(index, slot);
  });
}

template <class Real>
void moveWeights(Context& context, const uint32_t* table, Range visibilities, const Real* weights, Range slots,
                 Real* sorted) {
  forEachInSlots(context, "gatherWeights", table, visibilities, slots,
                 [=] CUNFFT_PORTABLE(int64_t index, int64_t slot) { sorted[slot] = weights[index]; });
}

template <class Real>
void applyWeights(Context& context, const uint32_t* table, Range visibilities, const Real* weights, Range slots,
                  Complex<Real>* samples) {
  forEachInSlots(context, "weighSamples", table, visibilities, slots,
                 [=] CUNFFT_PORTABLE(int64_t index, int64_t slot) { samples[slot] = samples[slot] * weights[index]; });
}

template <class Real>
void toSamples(Context& context, const uint32_t* table, Baselines baselines, PhaseCenter center, Range visibilities,
               const Complex<Real>* values, Range slots, Complex<Real>* samples, bool subtracts) {
  forEachInSlots(
      context, "gatherSamples", table, visibilities, slots, [=] CUNFFT_PORTABLE(int64_t index, int64_t slot) {
        const Uvw uvw = baselines.at(visibilities.first + index);
        const Complex<Real> phased = values[index] * quickPhasor<Real>(uvw.cyclesAt(center.l, center.m, center.height));
        const Complex<Real> sample{phased.re, phased.im * static_cast<Real>(uvw.orientation())};
        samples[slot] = subtracts ? sample - samples[slot] : sample;
      });
}

template <class Real>
void fromSamples(Context& context, const uint32_t* table, Baselines baselines, PhaseCenter center, Range slots,
                 const Complex<Real>* samples, Complex<Real>* values) {
  const auto restore = [=] CUNFFT_PORTABLE(int64_t visibility, int64_t slot) {
    const Uvw uvw = baselines.at(visibility);
    const Complex<Real> phased{samples[slot].re, samples[slot].im * static_cast<Real>(uvw.orientation())};
    values[visibility] = phased * quickPhasor<Real>(-uvw.cyclesAt(center.l, center.m, center.height));
  };
  forEachInSlots(context, "scatterSamples", table, {0, baselines.count()}, slots, restore);
}

}  // namespace

WOrder::WOrder(Context& context, const Observation& observation, Range rows, const WAxis& axis, bool allAreUsed)
    : baselines_(observation.loadBaselines(context, rows)) {
  const Buffer usage = allAreUsed ? Buffer() : observation.loadUsage(context, observation.visibilitiesOf(rows));
  const Chunks chunks{baselines().count(), axis.bins, std::max(shortestChunk, roundUp(4 * axis.bins, Sector::length))};
  slots_ = context.allocate(ceilDiv(chunks.visibilities, Sector::length) * sizeof(Sector));
  const Buffer counters = context.allocate(chunks.count() * chunks.bins * sizeof(uint32_t));
  context.time(Step::sort, [&] {
    context.clear(counters.data(), counters.bytes());
    countBins(context, chunks, baselines(), axis, usage.data<uint8_t>(), slots_.data<Sector>(),
              counters.data<uint32_t>());
    binStarts_ = scanCounters(context, chunks, counters.data<uint32_t>());
    assignSlots(context, chunks, slots_.data<Sector>(), counters.data<uint32_t>());
  });
}

void WOrder::listVisibilities(Context& context, Range slots, uint32_t* list, int64_t stride) const {
  forEachInSlots(context, "listVisibilities", slots_.data<uint32_t>(), {0, baselines().count()}, slots,
                 [=] CUNFFT_PORTABLE(int64_t visibility, int64_t slot) {
                   list[slot * stride] = static_cast<uint32_t>(visibility);
                 });
}

void WOrder::gatherWeights(Context& context, Range visibilities, const Buffer& weights, Range slots,
                           const Buffer& sorted, Precision arithmetic) const {
  withReal(arithmetic, [&]<class Real>(Real) {
    moveWeights(context, slots_.data<uint32_t>(), visibilities, weights.template data<Real>(), slots,
                sorted.template data<Real>());
  });
}

void WOrder::weighSamples(Context& context, Range visibilities, const Buffer& weights, Range slots,
                          const Buffer& samples, Precision arithmetic) const {
  withReal(arithmetic, [&]<class Real>(Real) {
    applyWeights(context, slots_.data<uint32_t>(), visibilities, weights.template data<Real>(), slots,
                 samples.template data<Complex<Real>>());
  });
}

void WOrder::gatherSamples(Context& context, Range visibilities, const Buffer& values, Range slots,
                           const Buffer& samples, Precision arithmetic, PhaseCenter center, bool subtracts) const {
  withReal(arithmetic, [&]<class Real>(Real) {
    toSamples(context, slots_.data<uint32_t>(), baselines(), center, visibilities,
              values.template data<Complex<Real>>(), slots, samples.template data<Complex<Real>>(), subtracts);
  });
}

void WOrder::scatterSamples(Context& context, Range slots, const Buffer& samples, const Buffer& values,
                            Precision arithmetic, PhaseCenter center) const {
  withReal(arithmetic, [&]<class Real>(Real) {
    fromSamples(context, slots_.data<uint32_t>(), baselines(), center, slots, samples.template data<Complex<Real>>(),
                values.template data<Complex<Real>>());
  });
}

}  // namespace cunfft
