// Where the phases crowd together, a constant, a cosine and a sine are nearly dependent, and their normal equations
// lose every digit. The same space is spanned by a constant and
//
//   sin(α/2) · cos(β/2)     and     sin(α/2) · sin(β/2),
//
// with α the phase from the heaviest point, and β that from the point of the largest weighted α. These are the columns
// that elimination with pivoting would leave, so they are far from dependent, and as products they keep their relative
// accuracy however small they get.

#include "cunfft/device/rows.h"
#include "cunfft/operations/memory_budget.h"
#include "cunfft/operations/periodogram/lomb_scargle.h"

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
  bool hasSecondPhase = false;
  bool hasThirdPhase = false;

  CUNFFT_PORTABLE Moments merged(const Moments& other) const {
    const Covariances& more = other.products;
    return {first + other.first,
            second + other.second,
            {products.firstFirst + more.firstFirst, products.secondSecond + more.secondSecond,
             products.firstSecond + more.firstSecond, products.valueFirst + more.valueFirst,
             products.valueSecond + more.valueSecond},
            hasSecondPhase || other.hasSecondPhase,
            hasThirdPhase || other.hasThirdPhase};
  }

  CUNFFT_PORTABLE double explained() const {
    Covariances waves = products;
    waves.firstFirst -= first * first;
    waves.secondSecond -= second * second;
    waves.firstSecond -= first * second;
    if (hasThirdPhase && waves.determinant() > 0) return waves.explained();
    // At two phases the second wave vanishes, and the first tells them apart.
    return hasSecondPhase && waves.firstFirst > 0 ? waves.valueFirst * waves.valueFirst / waves.firstFirst : 0;
  }
};

/// One pending power.
struct Fit {
  uint32_t curveIndex;
  uint32_t index;
  Range range;
  int64_t heaviest;
  double timeRounding;
  const CurvePoint* points;
  Compensated frequency;

  CUNFFT_PORTABLE Fit(const Spectra& spectra, const CurvePoint* allPoints, int64_t entry)
      : curveIndex(spectra.pending[entry] / static_cast<uint32_t>(spectra.frequencies.count)),
        index(spectra.pending[entry] - curveIndex * static_cast<uint32_t>(spectra.frequencies.count)),
        range(spectra.curves[curveIndex].points),
        heaviest(spectra.curves[curveIndex].heaviest),
        timeRounding(spectra.curves[curveIndex].timeRounding),
        points(allPoints + range.first),
        frequency(spectra.frequencies.at(index)) {}

  /// The fraction of a cycle from one point to another, with a small relative error.
  CUNFFT_PORTABLE double cycles(int64_t from, int64_t to) const {
    const Compensated lapse = plus({points[to].time, 0}, {-points[from].time, 0});
    return fraction(plus(times(frequency, lapse.high), {0, frequency.high * lapse.low})).high;
  }

  CUNFFT_PORTABLE Moments momentsOf(int64_t point, int64_t pivot) const {
    const double alpha = cycles(heaviest, point);
    const double beta = cycles(pivot, point);
    // Dropping a whole cycle from one of the phases flips the sign of its half angle.
    const bool flipped = std::fabs(alpha - beta - cycles(heaviest, pivot)) > 0.5;
    const Complex<double> waves = unitPhasor(beta / 2) * unitPhasor((flipped ? -alpha : alpha) / 2).im;
    const double weight = points[point].weight;
    const Complex<double> weighted = waves * weight;
    const double rounding = frequency.high * timeRounding;
    const bool isNewPhase = weight > 0 && std::fabs(alpha) > rounding;
    return {weighted.re,
            weighted.im,
            {weighted.re * waves.re, weighted.im * waves.im, weighted.re * waves.im, weighted.re * points[point].value,
             weighted.im * points[point].value},
            isNewPhase,
            isNewPhase && std::fabs(beta) > rounding};
  }
};

/// Fits that run together. Each call takes one stretch of their points, in order from the first.
struct Slice {
  Spectra spectra;
  const CurvePoint* points;
  Range entries;
  Pivot* pivots;
  /// Of the stretches so far. Only curves of several stretches need them.
  Moments* moments;
};

void findPivots(Context& context, Slice slice, Range stretch) {
  const auto asPivot = [=] CUNFFT_PORTABLE(int64_t row, int64_t index) {
    const Fit fit(slice.spectra, slice.points, slice.entries.first + row);
    const int64_t point = stretch.first + index;
    if (point >= fit.range.count) return Pivot{};
    const double alpha = fit.cycles(fit.heaviest, point);
    return Pivot{fit.points[point].weight * alpha * alpha, point};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t row, Pivot pivot) {
    slice.pivots[row] = stretch.first == 0 ? pivot : slice.pivots[row].merged(pivot);
  };
  reduceRows<Pivot>(context, "exactPivots", slice.entries.count, stretch.count, asPivot, finish);
}

/// The last stretch sets the powers.
void addMoments(Context& context, Slice slice, Range stretch, bool isLast) {
  const auto asMoments = [=] CUNFFT_PORTABLE(int64_t row, int64_t index) {
    const Fit fit(slice.spectra, slice.points, slice.entries.first + row);
    const int64_t point = stretch.first + index;
    return point < fit.range.count ? fit.momentsOf(point, slice.pivots[row].point) : Moments{};
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t row, Moments moments) {
    if (stretch.first > 0) moments = slice.moments[row].merged(moments);
    if (isLast) {
      const Fit fit(slice.spectra, slice.points, slice.entries.first + row);
      slice.spectra.set(fit.curveIndex, fit.index, moments.explained());
    } else {
      slice.moments[row] = moments;
    }
  };
  reduceRows<Moments>(context, "exactPowers", slice.entries.count, stretch.count, asMoments, finish);
}

}  // namespace

void fitPending(Context& context, const CurveBatch& batch, const Spectra& spectra,
                const std::function<void(double share)>& progress) {
  uint32_t count = 0;
  context.read(&count, spectra.pendingCount, sizeof(count));
  const int64_t longest = batch.longest();
  const double secondsEach = termsPerPoint * context.device.secondsPerTerm() * static_cast<double>(longest + 64);
  const double bytesEach = sizeof(Pivot) + sizeof(Moments) * static_cast<double>(longest / 1024);
  const int64_t fitsEach = MemoryBudget(context.device)
                               .share(1.0 / 32)
                               .split(count, bytesEach, static_cast<int64_t>(std::min(sliceSeconds / secondsEach, 1e9)))
                               .each;
  const int64_t stretches = ceilDiv(longest, pointsPerStretch);
  for (int64_t first = 0; first < count; first += fitsEach) {
    const Range entries{first, std::min(fitsEach, count - first)};
    const Buffer pivots = context.allocate(entries.count * sizeof(Pivot));
    const Buffer moments = context.allocate(stretches > 1 ? entries.count * sizeof(Moments) : 0);
    const Slice slice{spectra, batch.points.data<CurvePoint>(), entries, pivots.data<Pivot>(), moments.data<Moments>()};
    // The points are gone through twice: for the pivots, and then for the moments.
    for (int64_t step = 0; step < 2 * stretches; ++step) {
      if (step == 0 ? first > 0 : stretches > 1) {
        context.synchronize();
        progress(static_cast<double>(first) / count);
      }
      const int64_t point = step % stretches * pointsPerStretch;
      const Range stretch{point, std::min(pointsPerStretch, longest - point)};
      context.time(Step::convolution, [&] {
        step < stretches ? findPivots(context, slice, stretch)
                         : addMoments(context, slice, stretch, step + 1 == 2 * stretches);
      });
    }
  }
}

}  // namespace cunfft
