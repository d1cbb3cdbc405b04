#include "cunfft/operations/periodogram/sweep_cpu.h"

#include "cunfft/device/parallel_cpu.h"

namespace cunfft {
namespace {

constexpr int64_t fewestCells = 32;
constexpr int64_t mostCells = 1 << 15;

/// The cost model, on one thread of the processor in core/tuning_cpu.h.
namespace seconds {
/// For each sum of a sweep: a point's wave, one of its taps, and one cell in one of the FFT's halvings.
constexpr double wave = 6e-9;
constexpr double tap = 0.7e-9;
constexpr double halving = 0.45e-9;
/// On top of those, for each cell of grids that have left the L2 cache.
constexpr double farCell = 0.7e-9;
constexpr size_t nearBytes = 1 << 20;
/// For each sum of a whole spectrum: a point and a frequency.
constexpr double spectrumPoint = 100e-9;
constexpr double spectrumFrequency = 10e-9;
/// For each sum of a fit at one frequency: a point, and the rest.
constexpr double fitPoint = 0.4e-9;
constexpr double fit = 30e-9;
}  // namespace seconds

template <class Real>
int64_t sweepLanes() {
  return chosenSimd().vectorBytes / sizeof(Real);
}

}  // namespace

template <class Real>
SweepTables<Real>::SweepTables(int64_t cells, std::shared_ptr<const Window> chosen)
    : cells(cells), window(std::move(chosen)), fft(cells) {
  const Taps<double>& taps = window->taps;
  for (int term = 0; term < taps.terms; ++term) {
    for (int tap = 0; tap < taps.width; ++tap) {
      const int mirror = taps.width - 1 - tap;
      const auto [even, odd] = taps.polynomials[std::min(tap, mirror)][term];
      evenTerms[term][tap] = static_cast<Real>(even);
      oddTerms[term][tap] = static_cast<Real>(tap <= mirror ? odd : -odd);
    }
  }
  for (int32_t place = 0; place < cells; ++place) {
    const auto frequency = static_cast<int32_t>(fft.frequencyAt(place));
    const double cycles = static_cast<double>(frequency) / static_cast<double>(cells);
    if (std::fabs(cycles) <= 0.5 / window->oversampling)
      modes.push_back({place, frequency, static_cast<Real>(window->rollOff(cycles))});
  }
}

double fastPowersSeconds(const Curve& curve, int harmonics) {
  return 3 * harmonics * seconds::spectrumPoint * static_cast<double>(curve.points.count) +
         seconds::spectrumFrequency * static_cast<double>(sumCount(curve, harmonics) * curve.frequencies.count);
}

double fitSeconds(const Curve& curve, int harmonics, int64_t fits) {
  return static_cast<double>(fits * 3 * harmonics) * (seconds::fit * static_cast<double>(curve.bands.count) +
                                                      seconds::fitPoint * static_cast<double>(curve.points.count));
}

template <class Real>
SweepLayout SweepRound<Real>::layoutOf(const Curve& curve) const {
  // A sweep gives no sign of life while it runs.
  if (curve.points.count > pointsPerStretch) return {};
  const int harmonics = batch_.onDevice.harmonics;
  const int64_t perLane = ceilDiv(curve.frequencies.count, sweepLanes<Real>());
  SweepLayout best;
  for (int64_t cells = fewestCells; cells <= mostCells; cells *= 2) {
    const size_t bytes = SweepScratch<Real>(curve, harmonics, cells).bytes;
    if (!budget_.holds(static_cast<double>(bytes) * context_.threads().size())) break;
    const double cellSeconds =
        seconds::halving * std::log2(cells) + (bytes > seconds::nearBytes ? seconds::farCell : 0);
    for (const auto& window : windows_) {
      const int64_t modes = 2 * static_cast<int64_t>(static_cast<double>(cells) / (2 * window->oversampling));
      const int64_t sweeps = ceilDiv(perLane, modes - spareModes);
      const double waveSeconds = seconds::wave * sizeof(Real) / sizeof(float);
      const double pointSeconds = 3 * harmonics * (waveSeconds + seconds::tap * window->taps.width);
      const double time =
          static_cast<double>(sweeps) * (pointSeconds * static_cast<double>(curve.points.count) +
                                         cellSeconds * static_cast<double>(cells * sumCount(curve, harmonics)));
      // Of equally quick windows the later has the smaller error.
      if (time <= best.seconds) best = {cells, window, sweeps, ceilDiv(perLane, sweeps), time};
    }
  }
  return best;
}

template <class Real>
void SweepRound<Real>::add(int32_t curve, const SweepLayout& layout) {
  const auto& tables =
      tables_.try_emplace({layout.cells, layout.window.get()}, layout.cells, layout.window).first->second;
  for (int64_t sweep = 0; sweep < layout.sweeps; ++sweep)
    sweeps_.push_back({curve, &tables, {sweep * sweepLanes<Real>() * layout.stretch, layout.stretch}});
  seconds_ += layout.seconds;
  scratchBytes_ =
      std::max(scratchBytes_, SweepScratch<Real>(batch_.list[curve], batch_.onDevice.harmonics, layout.cells).bytes);
  geometry_ = {.modes = {layout.stretch, 1, 1},
               .grid = {layout.cells, 1, 1},
               .window = layout.window,
               .arithmetic = sizeof(Real) == 4 ? Precision::float32 : Precision::float64};
}

template <class Real>
void SweepRound<Real>::run(const std::function<void(int64_t sweep, std::byte* scratch)>& body) const {
  if (sweeps_.empty()) return;
  context_.time(Step::fft, [&] {
    runInRanges(context_, std::ssize(sweeps_), seconds_, scratchBytes_, [&](Range range, std::byte* scratch) {
      for (int64_t sweep = range.first; sweep < range.first + range.count; ++sweep) body(sweep, scratch);
    });
  });
}

template <class Real>
void SweepRound<Real>::clear() {
  sweeps_.clear();
  seconds_ = 0;
}

template class SweepRound<float>;
template class SweepRound<double>;

}  // namespace cunfft
