// The window is a product, so a visibility's share of a plane is a 2D transform's, with one tap in w for its weight.
// All of a bin's visibilities reach the same planes. They are so sorted once, and gridded once for each tap.
// Planes that have their grids at the same time are the vectors of a batch.

#include <cstring>

#include "cunfft/device/rows.h"
#include "cunfft/operations/radio/slab.h"

namespace cunfft {
namespace {

/// One tap of a window, as a function of the offset. Without a window it is 1.
template <class Real>
struct Tap {
  static constexpr int terms = Taps<double>::maxTerms;

  Tap() = default;
  Tap(const Window* window, int tap) {
    if (!window) {
      even[terms - 1] = 1;
      return;
    }
    const Taps<double>& taps = window->taps;
    const int pair = std::min(tap, taps.width - 1 - tap);
    for (int term = 0; term < taps.terms; ++term) {
      even[terms - taps.terms + term] = static_cast<Real>(taps.polynomials[pair][term].even);
      odd[terms - taps.terms + term] = static_cast<Real>((tap == pair ? 1 : -1) * taps.polynomials[pair][term].odd);
    }
  }

  CUNFFT_PORTABLE Real operator()(Real offset) const {
    const Real square = offset * offset;
    Real evenSum = even[0];
    Real oddSum = odd[0];
    for (int term = 1; term < terms; ++term) {
      evenSum = evenSum * square + even[term];
      oddSum = oddSum * square + odd[term];
    }
    return evenSum + offset * oddSum;
  }

  /// The highest power comes first.
  Real even[terms] = {};
  Real odd[terms] = {};
};

/// The taps of some planes that follow each other.
template <class Real, int Count>
struct PlaneTaps {
  static constexpr int count = Count;

  PlaneTaps(const Window* window, int64_t first) {
    for (int plane = 0; plane < Count; ++plane) each[plane] = Tap<Real>(window, static_cast<int>(first + plane));
  }

  Tap<Real> each[Count];
};

/// The grid's rows fall into equal bands. Each has a bit, which is set if a node lies in it.
struct Bands {
  static constexpr int count = 64;
  uint64_t bits = 0;

  CUNFFT_PORTABLE Bands merged(Bands other) const { return {bits | other.bits}; }
};

/// Gives each of a bin's visibilities its node, in cycles a pixel, and its offset in w. The offset takes the place of
/// the visibility's index, which `offsets` holds until then.
template <class Real>
Bands placeVisibilities(Context& context, Sky sky, WAxis axis, Baselines baselines, int64_t bin, int64_t count,
                        double* nodes, Real* offsets) {
  const double middle = static_cast<double>(bin) + 0.5;
  const auto place = [=] CUNFFT_PORTABLE(int64_t, int64_t node) {
    uint32_t visibility;
    memcpy(&visibility, offsets + node, sizeof visibility);
    const Uvw uvw = baselines.at(visibility);
    const double cycles = uvw.orientation() * uvw.u * sky.pixelSize[0];
    nodes[2 * node] = cycles;
    nodes[2 * node + 1] = uvw.orientation() * uvw.v * sky.pixelSize[1];
    offsets[node] = static_cast<Real>(axis.positionOf(uvw.w) - middle);
    const auto band = static_cast<int64_t>(cycles * Bands::count) - (cycles < 0);
    return Bands{uint64_t{1} << (band & (Bands::count - 1))};
  };
  return rowTotals<Bands>(context, "placeVisibilities", 1, count, place).front();
}

/// Writes a row of shares for each plane.
template <class Real, int Count>
void shareOut(Context& context, PlaneTaps<Real, Count> taps, const Real* offsets, int64_t count,
              const Complex<Real>* samples, Complex<Real>* shares) {
  forEachInRows(context, "shareOut", 1, count, [=] CUNFFT_PORTABLE(int64_t, int64_t node) {
    const Real offset = offsets[node];
    const Complex<Real> sample = samples[node];
    CUNFFT_UNROLLED
    for (int plane = 0; plane < Count; ++plane) shares[plane * count + node] = sample * taps.each[plane](offset);
  });
}

template <class Real, int Count>
void addShares(Context& context, PlaneTaps<Real, Count> taps, const Real* offsets, int64_t count,
               const Complex<Real>* shares, Complex<Real>* samples) {
  forEachInRows(context, "addShares", 1, count, [=] CUNFFT_PORTABLE(int64_t, int64_t node) {
    Real re = samples[node].re;
    Real im = samples[node].im;
    CUNFFT_UNROLLED
    for (int plane = 0; plane < Count; ++plane) {
      const Real weight = taps.each[plane](offsets[node]);
      re += shares[plane * count + node].re * weight;
      im += shares[plane * count + node].im * weight;
    }
    samples[node].re = re;
    samples[node].im = im;
  });
}

template <class Real>
void compareSamples(Context& context, int64_t count, const Complex<Real>* measured, const Real* weights,
                    Complex<Real>* predicted) {
  forEachInRows(context, "compareSamples", 1, count, [=] CUNFFT_PORTABLE(int64_t, int64_t slot) {
    const Complex<Real> weighted = weights ? predicted[slot] * weights[slot] : predicted[slot];
    predicted[slot] = measured ? measured[slot] - weighted : weighted;
  });
}

}  // namespace

Slab::Slab(Context& context, const StackDesign& design, const Sky& sky, const WOrder& order, Range slots,
           int64_t longestRun, int planesAtOnce)
    : arithmetic_(design.arithmetic()),
      width_(design.axis.width),
      wWindow_(design.wWindow),
      slots_(slots),
      offsets_(context.allocate(slots.count * realBytes(arithmetic_))) {
  const std::vector<int64_t>& starts = order.binStarts();
  for (int64_t bin = 0; bin < design.axis.bins; ++bin) {
    const int64_t first = std::max<int64_t>(starts[bin] - slots.first, 0);
    const int64_t count = std::min(starts[bin + 1] - slots.first, slots.count) - first;
    if (count <= 0) continue;
    for (const Range run : Split{count, longestRun}) {
      runs_.push_back({bin, {first + run.first, run.count}, nullptr});
      longestRun_ = std::max(longestRun_, run.count);
    }
    for (int64_t plane = planes_.empty() ? bin : std::max(bin, planes_.back() + 1); plane < bin + width_; ++plane) {
      planes_.push_back(plane);
    }
  }

  context.time(Step::sort, [&] {
    order.listVisibilities(context, slots, offsets_.data<uint32_t>(), realBytes(arithmetic_) / sizeof(uint32_t));
  });
  std::shared_ptr<Buffer> nodes;
  for (Run& run : runs_) {
    context.checkCanceled();
    const int64_t count = run.slots.count;
    context.timeOnHost(Step::plan, [&] {
      run.gridder = makeGridder(context, design.geometry, design.workloadOf(count, planesAtOnce));
    });
    // A gridder that does not sort keeps its nodes. The others share one buffer.
    if (nodes.use_count() != 1 || !run.gridder->sorts() || nodes->bytes() < 2 * count * sizeof(double)) {
      nodes = nullptr;
      nodes =
          std::make_shared<Buffer>(context.allocate(2 * (run.gridder->sorts() ? longestRun_ : count) * sizeof(double)));
    }
    context.time(Step::sort, [&] {
      withReal(arithmetic_, [&]<class Real>(Real) {
        run.bands = placeVisibilities(context, sky, design.axis, order.baselines(), run.bin, count,
                                      nodes->data<double>(), offsets_.template data<Real>() + run.slots.first)
                        .bits;
      });
      run.gridder->setNodes(context, {{.values = nodes->data(), .count = count, .rowLength = 2}, nodes});
    });
  }
}

std::span<const Slab::Run> Slab::runsOf(Range planes) const {
  return {std::ranges::upper_bound(runs_, planes.first - width_, {}, &Run::bin),
          std::ranges::lower_bound(runs_, planes.first + planes.count, {}, &Run::bin)};
}

std::vector<Range> Slab::planeGroups(int most) const {
  std::vector<Range> groups;
  for (const int64_t plane : planes_) {
    if (groups.empty() || groups.back().count == most || groups.back().first + groups.back().count < plane)
      groups.push_back({plane, 0});
    ++groups.back().count;
  }
  return groups;
}

std::vector<bool> Slab::usedRows(int64_t plane, const Geometry& geometry) const {
  uint64_t bands = 0;
  int overreach = 0;
  for (const Run& run : runsOf({plane, 1})) {
    bands |= run.bands;
    overreach = std::max(overreach, run.gridder->overreach());
  }
  const int64_t rows = geometry.grid[0];
  const int64_t reach = geometry.width() / 2 + 2 + overreach;
  std::vector<bool> isUsed(rows);
  for (int band = 0; band < Bands::count; ++band) {
    if ((bands >> band & 1) == 0) continue;
    for (int64_t row = band * rows / Bands::count - reach; row <= (band + 1) * rows / Bands::count + reach; ++row) {
      isUsed[(row % rows + rows) % rows] = true;
    }
  }
  return isUsed;
}

Crowding Slab::crowding() const {
  Crowding most;
  for (const int64_t plane : planes_) {
    int64_t nodes = 0;
    int64_t longestPiece = 0;
    int64_t pieces = 0;
    for (const Run& run : runsOf({plane, 1})) {
      // A gridder that sorts sums its nodes in pieces, each apart from the grid. Only their totals form one chain.
      const Crowding own = run.gridder->crowding();
      nodes += own.nodes;
      longestPiece = std::max(longestPiece, own.additions);
      pieces += run.gridder->sorts() ? 2 * ceilDiv(own.nodes, std::max<int64_t>(own.additions, 1)) : own.nodes;
    }
    most = {std::max(most.nodes, nodes), std::max(most.additions, std::min(nodes, longestPiece + pieces))};
  }
  return most;
}

size_t Slab::bytes() const {
  size_t bytes = offsets_.bytes();
  for (const Run& run : runs_) bytes += run.gridder->bytes();
  return bytes;
}

template <class Real, class Serve>
void Slab::forEachCall(Range planes, const Serve& serve) const {
  for (const Run& run : runsOf(planes)) {
    int64_t plane = std::max(run.bin, planes.first);
    const int64_t end = std::min(run.bin + width_, planes.first + planes.count);
    const auto takeEach = [&]<int Count>() {
      for (; plane + Count <= end; plane += Count)
        serve(run, plane, PlaneTaps<Real, Count>(wWindow_.get(), plane - run.bin));
    };
    takeEach.template operator()<mostPlanesInCall>();
    takeEach.template operator()<2>();
    takeEach.template operator()<1>();
  }
}

void Slab::spread(Context& context, const Buffer& samples, const Buffer& scratch, const PlaneGrids& grids) const {
  const std::span<const Run> runs = runsOf(grids.planes);
  const int64_t first = runs.front().slots.first;
  const SampleRows all{samples.data() + first * complexBytes(arithmetic_), nullptr,
                       runs.back().slots.first + runs.back().slots.count - first, static_cast<int>(grids.planes.count)};
  runs.front().gridder->spreadTogether(context, all, grids.grids, [&](void* sums) {
    const PlaneGrids target{grids.planes, static_cast<std::byte*>(sums), grids.bytesEach};
    withReal(arithmetic_, [&]<class Real>(Real) {
      forEachCall<Real>(grids.planes, [&](const Run& run, int64_t plane, auto taps) {
        shareOut(context, taps, offsets_.template data<Real>() + run.slots.first, run.slots.count,
                 samples.template data<Complex<Real>>() + run.slots.first, scratch.template data<Complex<Real>>());
        run.gridder->spreadOnto(context, scratch.data(), nullptr, target.of(plane), taps.count);
      });
    });
  });
}

void Slab::interpolate(Context& context, const PlaneGrids& grids, const Buffer& scratch, const Buffer& samples) const {
  withReal(arithmetic_, [&]<class Real>(Real) {
    forEachCall<Real>(grids.planes, [&](const Run& run, int64_t plane, auto taps) {
      run.gridder->interpolate(context, grids.of(plane), scratch.data(), taps.count);
      addShares(context, taps, offsets_.template data<Real>() + run.slots.first, run.slots.count,
                scratch.template data<Complex<Real>>(), samples.template data<Complex<Real>>() + run.slots.first);
    });
  });
}

void Slab::compare(Context& context, const void* measured, const void* weights, const Buffer& predicted) const {
  withReal(arithmetic_, [&]<class Real>(Real) {
    compareSamples(context, slots_.count, static_cast<const Complex<Real>*>(measured),
                   static_cast<const Real*>(weights), predicted.template data<Complex<Real>>());
  });
}

}  // namespace cunfft
