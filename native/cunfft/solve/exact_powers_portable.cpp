// Where the phases crowd together, a constant, a cosine and a sine are nearly dependent, and their normal equations
// lose every digit. The same space is spanned by a constant and
//
//   sin(α/2) · cos(β/2)     and     sin(α/2) · sin(β/2),
//
// with α the phase from the heaviest point, and β that from the point of the largest weighted α. These are the columns
// that elimination with pivoting would leave, so they are far from dependent, and as products they keep their relative
// accuracy however small they get.

#include "cunfft/device/rows.h"
#include "cunfft/solve/lomb_scargle.h"
#include "cunfft/solve/room.h"

namespace cunfft {
namespace {

/// Between checks for cancellation.
constexpr double sliceSeconds = 0.1;
/// A point of a fit, in terms of the exact transform.
constexpr double termsPerPoint = 4;

struct Pivot {
  double size = -1;
  int64_t point = 0;
  CUNFFT_PORTABLE Pivot merged(Pivot other) const {
    return other.size > size || (other.size == size && other.point < point) ? other : *this;
  }
};

/// Weighted sums of the two waves and their products.
struct Moments {
  double first = 0;
  double second = 0;
  Covariances products = {0, 0, 0, 0, 0};
  bool hasThirdPhase = false;

  CUNFFT_PORTABLE Moments merged(const Moments& other) const {
    const Covariances& more = other.products;
    return {first + other.first,
            second + other.second,
            {products.firstFirst + more.firstFirst, products.secondSecond + more.secondSecond,
             products.firstSecond + more.firstSecond, products.valueFirst + more.valueFirst,
             products.valueSecond + more.valueSecond},
            hasThirdPhase || other.hasThirdPhase};
  }

  CUNFFT_PORTABLE double explained() const {
    Covariances waves = products;
    waves.firstFirst -= first * first;
    waves.secondSecond -= second * second;
    waves.firstSecond -= first * second;
    return hasThirdPhase && waves.determinant() > 0 ? waves.explained() : 0;
  }
};

/// One pending power.
struct Fit {
  uint32_t curveIndex;
  uint32_t index;
  Curve curve;
  const CurvePoint* points;
  Compensated frequency;

  CUNFFT_PORTABLE Fit(const Spectra& spectra, const CurvePoint* allPoints, int64_t entry)
      : curveIndex(spectra.pending[entry] / static_cast<uint32_t>(spectra.frequencies.count)),
        index(spectra.pending[entry] - curveIndex * static_cast<uint32_t>(spectra.frequencies.count)),
        curve(spectra.curves[curveIndex]),
        points(allPoints + curve.points.first),
        frequency(spectra.frequencies.at(index)) {}

  /// The fraction of a turn from one point to another, with a small relative error.
  CUNFFT_PORTABLE double turns(int64_t from, int64_t to) const {
    const Compensated lapse = plus({points[to].time, 0}, {-points[from].time, 0});
    return fraction(plus(times(frequency, lapse.high), {0, frequency.high * lapse.low})).high;
  }

  CUNFFT_PORTABLE Moments momentsOf(int64_t point, int64_t pivot) const {
    const double alpha = turns(curve.heaviest, point);
    const double beta = turns(pivot, point);
    // Dropping a whole turn from one of the phases flips the sign of its half angle.
    const bool flipped = std::fabs(alpha - beta - turns(curve.heaviest, pivot)) > 0.5;
    const Complex<double> waves = unitPhasor(beta / 2) * unitPhasor((flipped ? -alpha : alpha) / 2).im;
    const double weight = points[point].weight;
    const Complex<double> weighted = waves * weight;
    const double rounding = frequency.high * curve.timeRounding;
    return {weighted.re,
            weighted.im,
            {weighted.re * waves.re, weighted.im * waves.im, weighted.re * waves.im, weighted.re * points[point].value,
             weighted.im * points[point].value},
            weight > 0 && std::fabs(alpha) > rounding && std::fabs(beta) > rounding};
  }
};

void fitSlice(Device& device, Spectra spectra, const CurvePoint* points, int64_t longest, Range entries) {
  const Buffer pivotBuffer = device.allocate(entries.count * sizeof(Pivot));
  Pivot* pivots = pivotBuffer.data<Pivot>();
  const auto asPivot = [=] CUNFFT_PORTABLE(int64_t row, int64_t point) {
    const Fit fit(spectra, points, entries.first + row);
    if (point >= fit.curve.points.count) return Pivot{};
    const double alpha = fit.turns(fit.curve.heaviest, point);
    return Pivot{fit.points[point].weight * alpha * alpha, point};
  };
  reduceRows<Pivot>(device, "exactPivots", entries.count, longest, asPivot, ValueTable<Pivot>{pivots});

  const auto asMoments = [=] CUNFFT_PORTABLE(int64_t row, int64_t point) {
    const Fit fit(spectra, points, entries.first + row);
    return point < fit.curve.points.count ? fit.momentsOf(point, pivots[row].point) : Moments{};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t row, Moments moments) {
    const Fit fit(spectra, points, entries.first + row);
    spectra.set(fit.curveIndex, fit.index, moments.explained());
  };
  reduceRows<Moments>(device, "exactPowers", entries.count, longest, asMoments, finish);
}

}  // namespace

void fitPending(Device& device, const CurveBatch& batch, const Spectra& spectra, const Device::Work& alive) {
  uint32_t count = 0;
  device.read(&count, spectra.pendingCount, sizeof(count));
  const int64_t longest = batch.longest();
  const double secondsEach = termsPerPoint * device.secondsPerTerm() * static_cast<double>(longest + 64);
  const double bytesEach = sizeof(Pivot) + sizeof(Moments) * static_cast<double>(longest / 1024);
  const int64_t slice =
      howManyFit(roomOn(device) / 32, bytesEach, static_cast<int64_t>(std::min(sliceSeconds / secondsEach, 1e9)));
  for (int64_t first = 0; first < count; first += slice) {
    if (first > 0) {
      device.synchronize();
      alive();
    }
    device.time(Step::convolution, [&] {
      fitSlice(device, spectra, batch.points.data<CurvePoint>(), longest, {first, std::min(slice, count - first)});
    });
  }
}

}  // namespace cunfft
