#include "cunfft/device/rows.h"
#include "cunfft/operations/periodogram/lomb_scargle.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

/// A curve's sums, in the order of its grids.
enum Sums { ofValues, ofWeights, ofDoubled, sumCount };

/// A power's error is at most this many times the sums', over the least eigenvalue of the waves' covariances.
constexpr double magnification = 4;
/// The sums are made exact enough for eigenvalues down to this. Evenly spread phases give 1/2.
constexpr double usualEigenvalue = 1e-3;
constexpr int64_t longestBand = 1 << 24;
/// Short spectra go through the stages in groups of at least this many cells.
constexpr int64_t passCells = 1 << 17;

double errorOfSums(const Window& window, int64_t points) {
  return window.quality.peakError + 0x1p-53 * window.quality.noiseGain * (8 + std::sqrt(static_cast<double>(points)));
}

/// The FFT outweighs the spreading, so the least oversampling comes first. An odd width would add its middle tap twice.
std::shared_ptr<const Window> chooseWindow(double error, int64_t points) {
  constexpr int widest = Taps<double>::maxPolynomialWidth;
  for (const double oversampling : {1.25, 1.375, 1.5, 1.625, 1.75}) {
    for (int width = 4; width <= widest; width += 2) {
      auto window = leastSquaresWindow(width, oversampling);
      if (errorOfSums(*window, points) <= error) return window;
    }
  }
  return leastSquaresWindow(widest, 2);
}

CUNFFT_PORTABLE void defer(const Spectra& spectra, int64_t curve, int64_t index) {
  const int64_t place = curve * spectra.frequencies.count + index;
  if (spectra.curves[curve].failed) {
    spectra.powers[place] = NAN;
  } else {
    spectra.pending[addAtomically(spectra.pendingCount, 1U)] = static_cast<uint32_t>(place);
  }
}

/// Some curves of a batch, at some of the frequencies.
struct Pass {
  Range curves;
  Range points;
  Range band;
};

/// A thread adds one point's taps to one of its curve's grids. The band's middle frequency becomes mode 0.
void spread(Context& context, const Geometry& geometry, const CurvePoint* points, FrequencyGrid frequencies, Pass pass,
            Value* grids) {
  const Taps<double> taps = geometry.window->taps;
  const GridStrides strides = stridesOf(geometry);
  const int64_t cells = geometry.grid[0];
  const Compensated middle = frequencies.at(pass.band.first + geometry.modes[0] / 2);
  NodeView nodes{.values = points, .rowLength = sizeof(CurvePoint) / sizeof(double), .column = {0, 0, 0}};
  nodes.period[0] = Period({frequencies.step, 0});
  nodes.period[1] = Period({2 * frequencies.step, 0});

  const auto add = [=] CUNFFT_PORTABLE(int64_t sum, int64_t index) {
    const CurvePoint point = points[pass.points.first + index];
    if (point.weight == 0) return;
    const int doubled = sum == ofDoubled ? 1 : 0;
    const Position position = nodes.locate(pass.points.first + index, doubled, cells, taps.width);
    const Value strength = unitPhasor((1 + doubled) * fraction(times(middle, point.time)).high) *
                           (sum == ofValues ? point.weight * point.value : point.weight);
    Value* grid = grids + ((point.curve - pass.curves.first) * sumCount + sum) * strides.vectorPitch;
    const double offsets[] = {position.offset};
    taps.evaluate(offsets, [&](int, int tap, double height) {
      const int64_t cell = position.firstCell + tap;
      Value& target = grid[strides.offsetOf(cell < cells ? cell : cell - cells)];
      addAtomically(&target.re, strength.re * height);
      addAtomically(&target.im, strength.im * height);
    });
  };
  forEachInRows(context, "spreadCurves", sumCount, pass.points.count, add, 512);
}

void setPowers(Context& context, Spectra spectra, Pass pass, const Value* sums, int64_t modes, double leastEigenvalue) {
  const auto set = [=] CUNFFT_PORTABLE(int64_t row, int64_t index) {
    const Value* own = sums + row * sumCount * modes + index;
    const Value values = own[ofValues * modes];
    const Value mean = own[ofWeights * modes];
    const Value doubled = own[ofDoubled * modes];
    const Covariances waves{(1 + doubled.re) / 2 - mean.re * mean.re, (1 - doubled.re) / 2 - mean.im * mean.im,
                            doubled.im / 2 - mean.re * mean.im, values.re, values.im};
    const double trace = waves.firstFirst + waves.secondSecond;
    const int64_t curve = pass.curves.first + row;
    if (!spectra.curves[curve].failed && trace > leastEigenvalue && waves.determinant() > leastEigenvalue * trace) {
      spectra.set(curve, pass.band.first + index, waves.explained());
    } else {
      defer(spectra, curve, pass.band.first + index);
    }
  };
  forEachInRows(context, "fastPowers", pass.curves.count, pass.band.count, set);
}

}  // namespace

FastPowers::FastPowers(Context& context, Cache& cache, int64_t frequencies, int64_t curves, int64_t longest,
                       double tolerance, MemoryBudget budget)
    : context_(context), tolerance_(tolerance) {
  context.timeOnHost(Step::plan,
                     [&] { geometry_.window = chooseWindow(tolerance * usualEigenvalue / magnification, longest); });
  // Each sum has a grid, perhaps a workspace as large, and its modes.
  const double bytesPerMode = sumCount * sizeof(Value) * (2.5 * geometry_.window->oversampling + 1);
  const int64_t bands = budget.split(frequencies, bytesPerMode, longestBand).parts();
  const int64_t modes = std::max<int64_t>(2, ceilDiv(frequencies, bands));
  const auto cells = static_cast<int64_t>(std::ceil(geometry_.window->oversampling * static_cast<double>(modes)));
  geometry_.modes[0] = modes;
  geometry_.grid[0] = gridSizes(std::max<int64_t>(cells, geometry_.width() + 2)).front();
  fourier_ = cachedFourier(context, cache, geometry_);

  const Cost cost = estimateCost(context.device, geometry_, {1, sumCount * curves, 1});
  const int64_t wanted = std::max<int64_t>(cost.vectorsPerPass, passCells / geometry_.grid[0]) / sumCount;
  const auto curveBytes = static_cast<double>(sumCount * (cost.vectorBytes + modes * sizeof(Value)));
  curvesPerPass_ = budget.split(curves, curveBytes, wanted).each;
}

void FastPowers::estimate(const CurveBatch& batch, const Spectra& spectra) const {
  const int64_t modes = geometry_.modes[0];
  const int64_t frequencies = spectra.frequencies.count;
  const auto mostVectors = static_cast<int>(sumCount * std::min(curvesPerPass_, batch.size()));
  const Buffer grids = context_.allocate(fourier_->gridBytes(mostVectors));
  const size_t curveGridBytes = sumCount * stridesOf(geometry_).vectorPitch * sizeof(Value);
  const Buffer sums = context_.allocate(mostVectors * modes * sizeof(Value));
  const double leastEigenvalue = magnification * errorOfSums(*geometry_.window, batch.longest()) / tolerance_;

  for (int64_t curve = 0; curve < batch.size(); curve += curvesPerPass_) {
    const Range curves{curve, std::min(curvesPerPass_, batch.size() - curve)};
    const int64_t firstPoint = batch.list[curve].points.first;
    const Range last = batch.list[curve + curves.count - 1].points;
    for (int64_t first = 0; first < frequencies; first += modes) {
      const Pass pass{
          curves, {firstPoint, last.first + last.count - firstPoint}, {first, std::min(modes, frequencies - first)}};
      for (int64_t point = 0; point == 0 || point < pass.points.count; point += pointsPerStretch) {
        context_.checkCanceled();
        Pass stretch = pass;
        stretch.points = {firstPoint + point, std::min(pointsPerStretch, pass.points.count - point)};
        context_.time(Step::convolution, [&] {
          if (point == 0) context_.clear(grids.data(), curves.count * curveGridBytes);
          spread(context_, geometry_, batch.points.data<CurvePoint>(), spectra.frequencies, stretch,
                 grids.data<Value>());
        });
      }
      fourier_->toModes(context_, grids.data(), sums.data(), static_cast<int>(sumCount * curves.count), {});
      setPowers(context_, spectra, pass, sums.data<Value>(), modes, leastEigenvalue);
    }
  }
}

void deferAll(Context& context, const CurveBatch& batch, const Spectra& spectra) {
  const Spectra own = spectra;
  forEachInRows(context, "deferAll", batch.size(), own.frequencies.count,
                [=] CUNFFT_PORTABLE(int64_t curve, int64_t index) { defer(own, curve, index); });
}

}  // namespace cunfft
