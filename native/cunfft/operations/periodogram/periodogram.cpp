#include "cunfft/arrays/store.h"
#include "cunfft/operations/periodogram/curve_reader.h"
#include "cunfft/operations/periodogram/lomb_scargle.h"

namespace cunfft {
namespace {

/// The frequencies that `max` gives across the width of a peak.
constexpr double stepsPerPeak = 5;
/// A batch's powers are indexed in 32 bits.
constexpr int64_t mostPowers = INT32_MAX;
/// The host waits for the device once a batch.
constexpr int64_t passesPerBatch = 8;
constexpr int64_t pointsPerBatch = 1 << 22;
/// It bounds the host's memory for a batch's errors.
constexpr int64_t curvesPerBatch = 1 << 16;
/// A power, its place in the pending list, and its share of the peaks' heaps.
constexpr double bytesPerPower = 13.5;
constexpr double bytesPerPeak = 64;

FrequencyGrid gridUpTo(double highest, double span) {
  const double step = 1 / (stepsPerPeak * span);
  const double count = std::floor(highest / step + 0.5);
  if (count >= 1 && count <= mostPowers) return {step / 2, step, static_cast<int64_t>(count)};
  throw Error(code::invalidInput,
              text("frequencies.max: expected from 1 to ", mostPowers, " frequencies, got ", count,
                   ", since the longest curve spans ", span, "; `max` is in cycles per unit of inputs.times"),
              "frequencies.max");
}

/// The values of the output `failures`.
enum class Failure : uint8_t { none, invalidInput, nonFiniteInput, resultOverflow };

Failure failureOf(const CurveError& error) {
  const std::string_view name = error.code;
  if (name == code::nonFiniteInput) return Failure::nonFiniteInput;
  return name == code::resultOverflow ? Failure::resultOverflow : Failure::invalidInput;
}

class PeriodogramRunner {
 public:
  PeriodogramRunner(Context& context, Cache& cache, const PeriodogramRequest& request, CurveReader& reader,
                    FrequencyGrid frequencies)
      : context_(context),
        request_(request),
        reader_(reader),
        frequencies_(frequencies),
        tolerance_(request.method == Method::direct ? 0 : request.tolerance.value_or(0)) {
    const MemoryBudget budget(context.device);
    int64_t longest = 0;
    for (int64_t curve = 0; curve < reader.curves(); ++curve) longest = std::max(longest, reader.lengthOf(curve));
    const double curveBytes = bytesPerPower * static_cast<double>(frequencies.count) +
                              bytesPerPeak * static_cast<double>(request.peaks) + sizeof(Curve);
    const auto pointBytes = static_cast<double>(longest * sizeof(CurvePoint));
    budget.require(1.25 * (curveBytes + pointBytes), curveBytes > pointBytes ? "frequencies" : "inputs.times",
                   "the periodogram of one curve");

    // What one curve leaves goes in thirds to the grids, to more spectra and to more points.
    const MemoryBudget third = budget.share(0.95).less(curveBytes + pointBytes).share(1.0 / 3);
    if (tolerance_ > 0) {
      fast_.emplace(context_, cache, frequencies.count, reader.curves(), longest, tolerance_, third);
    }
    const int64_t wanted = fast_ ? passesPerBatch * fast_->curvesPerPass() : (1 << 20) / frequencies.count;
    curvesEach_ =
        third.split(reader.curves(), curveBytes, std::min({wanted, curvesPerBatch, mostPowers / frequencies.count}))
            .each;
    pointsEach_ = third.split(pointsPerBatch, sizeof(CurvePoint)).each;
  }

  Result run() {
    const int64_t total = reader_.curves() * frequencies_.count;
    context_.progress.expect(total);
    Range curves = readBatch(0);
    int64_t parts = 0;
    for (; curves.count > 0; ++parts) {
      const CurveBatch batch = reader_.upload();
      const int64_t count = curves.count * frequencies_.count;
      const Buffer powers = context_.allocate(count * sizeof(double));
      const Buffer pending = context_.allocate((count + 1) * sizeof(uint32_t));
      const Spectra spectra{frequencies_,          request_.normalization,       batch.curves.data<Curve>(),
                            powers.data<double>(), pending.data<uint32_t>() + 1, pending.data<uint32_t>()};
      context_.clear(spectra.pendingCount, sizeof(uint32_t));
      fast_ ? fast_->estimate(batch, spectra) : deferAll(context_, batch, spectra);
      // A GPU works on this batch meanwhile.
      const Range next = readBatch(curves.first + curves.count);
      const int64_t done = curves.first * frequencies_.count;
      fitPending(context_, batch, spectra, [&](double share) {
        context_.progress(done + static_cast<int64_t>(share * static_cast<double>(count)), total);
      });
      if (request_.peaks > 0) {
        const Peaks peaks = pickPeaks(context_, spectra, curves.count, request_.peaks, tolerance_);
        listEdgePeaks(peaks, curves);
        store(peaks.rows, curves, 2 * request_.peaks, *request_.outputs.peaks, Precision::float64);
      }
      if (request_.outputs.periods) {
        store(context_.copyOf(std::vector<double>(4 * curves.count, NAN)), curves, 4, *request_.outputs.periods,
              Precision::float64);
      }
      context_.checkCanceled();
      if (request_.outputs.power)
        store(powers, curves, frequencies_.count, *request_.outputs.power, request_.precision);
      context_.progress(done + count, total);
      curves = next;
    }
    Result result{
        .report = {{"curveErrors", curveErrors_}, {"failedCurves", failedCurves_}, {"edgePeaks", edgePeaks_}}};
    if (fast_) result.plan = {fast_->geometry(), "curves"};
    result.plan.parts = parts;
    return result;
  }

 private:
  /// The curves from `first` on that go together. Exact fits take a batch's longest curve as every curve's length, so a
  /// long one among short ones starts a batch of its own.
  Range batchFrom(int64_t first) const {
    int64_t count = 0;
    for (int64_t points = 0, longest = 0; count < std::min(curvesEach_, reader_.curves() - first); ++count) {
      points += reader_.lengthOf(first + count);
      longest = std::max(longest, reader_.lengthOf(first + count));
      if (count > 0 && (points > pointsEach_ || longest * count > 16 * points + (1 << 16))) break;
    }
    return {first, count};
  }

  Range readBatch(int64_t first) {
    context_.checkCanceled();
    const Range curves = batchFrom(first);
    std::vector<CurveError> errors;
    context_.timeOnHost(Step::load, [&] { errors = reader_.read(curves, frequencies_); });
    if (request_.outputs.failures && curves.count > 0) storeFailures(errors, curves, *request_.outputs.failures);
    failedCurves_ += std::ssize(errors);
    errors.resize(std::min(errors.size(), maxReportedCurves - curveErrors_.size()));
    for (const auto& [curve, code, detail] : errors) {
      curveErrors_.push_back(Record{{"curve", curve}, {"code", code}, {"detail", detail}});
    }
    return curves;
  }

  void storeFailures(const std::vector<CurveError>& errors, Range curves, const Sink& sink) const {
    std::vector<Failure> failures(curves.count, Failure::none);
    for (const CurveError& error : errors) failures[error.curve - curves.first] = failureOf(error);
    storeBytes(context_, std::as_bytes(std::span(failures)), curves.first, sink);
  }

  void listEdgePeaks(const Peaks& peaks, Range curves) {
    if (edgePeaks_.size() == maxReportedCurves) return;
    std::vector<EdgeRanks> edges(curves.count);
    context_.read(edges.data(), peaks.edges.data(), edges.size() * sizeof(EdgeRanks));
    for (int64_t curve = 0; curve < curves.count; ++curve) {
      const auto [higher, lower] = std::minmax(edges[curve].first, edges[curve].last);
      for (const int32_t rank : {higher, lower}) {
        if (rank >= 0 && edgePeaks_.size() < maxReportedCurves)
          edgePeaks_.push_back(Record{{"curve", curves.first + curve}, {"peak", rank}});
      }
    }
  }

  void store(const Buffer& rows, Range curves, int64_t length, const Sink& sink, Precision precision) const {
    storeValues(context_, rows.data(), Precision::float64, {curves, {0, length}, length},
                {.sink = sink, .precision = precision, .values = Values::real, .checksRange = false});
  }

  Context& context_;
  const PeriodogramRequest& request_;
  CurveReader& reader_;
  FrequencyGrid frequencies_;
  /// 0 for exact fits throughout.
  double tolerance_;
  std::optional<FastPowers> fast_;
  int64_t curvesEach_;
  int64_t pointsEach_;
  int64_t failedCurves_ = 0;
  /// Only the first of each.
  List curveErrors_;
  List edgePeaks_;
};

}  // namespace

Result run(Context& context, Cache& cache, const PeriodogramRequest& request) {
  const auto* range = std::get_if<spec::FrequencyRange>(&request.frequencies);
  if (request.inputs.bands || request.harmonics.value_or(1) > 1 || request.refine.value_or(false) ||
      request.outputs.windowFunction || std::holds_alternative<spec::PeriodRange>(request.frequencies) ||
      (range && (range->min || range->samplesPerPeak))) {
    throw Error(code::invalidInput, "the engine fits one sinusoid and one mean, on a grid or up to `frequencies.max`");
  }
  CurveReader reader(context, request);
  const auto* stated = std::get_if<spec::FrequencyGrid>(&request.frequencies);
  const FrequencyGrid grid =
      stated ? FrequencyGrid{stated->start, stated->step, stated->count}
             : gridUpTo(std::get<spec::FrequencyRange>(request.frequencies).max, reader.longestSpan());
  // Without outputs the job only works out its frequencies.
  Result result = request.outputs.peaks ? PeriodogramRunner(context, cache, request, reader, grid).run() : Result{};
  result.report.emplace_back("frequencies", Record{{"start", grid.start}, {"step", grid.step}, {"count", grid.count}});
  return result;
}

}  // namespace cunfft
