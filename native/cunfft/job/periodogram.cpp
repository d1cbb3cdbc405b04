#include "cunfft/job/periodogram.h"

#include "cunfft/job/curve_reader.h"
#include "cunfft/solve/lomb_scargle.h"
#include "cunfft/solve/room.h"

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
/// The length of the result's lists, as `maxReportedCurves` in src/spec/limits.ts states it.
constexpr size_t mostListed = 100;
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

Failure failureOf(const CurveError& error) {
  const std::string_view name = error.code;
  if (name == code::nonFiniteInput) return Failure::nonFiniteInput;
  return name == code::resultOverflow ? Failure::resultOverflow : Failure::invalidInput;
}

class PeriodogramRunner {
 public:
  PeriodogramRunner(Context& context, const PeriodogramRequest& request, CurveReader& reader, FrequencyGrid frequencies)
      : context_(context), device_(context.device), request_(request), reader_(reader), frequencies_(frequencies) {
    int64_t longest = 0;
    for (int64_t curve = 0; curve < reader.curves(); ++curve) longest = std::max(longest, reader.lengthOf(curve));
    const double curveBytes = bytesPerPower * static_cast<double>(frequencies.count) +
                              bytesPerPeak * static_cast<double>(request.peakCount) + sizeof(Curve);
    const auto pointBytes = static_cast<double>(longest * sizeof(CurvePoint));
    requireRoom(device_, 1.25 * (curveBytes + pointBytes), curveBytes > pointBytes ? "frequencies" : "inputs.times",
                "the periodogram of one curve");

    // What one curve leaves goes in thirds to the grids, to more spectra and to more points.
    const double third = (0.95 * roomOn(device_) - curveBytes - pointBytes) / 3;
    if (request.tolerance > 0) {
      fast_.emplace(device_, context.cache, frequencies.count, reader.curves(), longest, request.tolerance, third);
    }
    const int64_t wanted = fast_ ? passesPerBatch * fast_->curvesPerPass() : (1 << 20) / frequencies.count;
    curvesEach_ = howManyFit(third, curveBytes, std::min({wanted, curvesPerBatch, mostPowers / frequencies.count}));
    pointsEach_ = howManyFit(third, sizeof(CurvePoint), pointsPerBatch);
  }

  void run(PeriodogramResult& result) {
    const int64_t total = reader_.curves() * frequencies_.count;
    context_.progress.expect(total);
    Range curves = readBatch(0, result);
    int64_t parts = 0;
    for (; curves.count > 0; ++parts) {
      const CurveBatch batch = reader_.upload();
      const int64_t count = curves.count * frequencies_.count;
      const Buffer powers = device_.allocate(count * sizeof(double));
      const Buffer pending = device_.allocate((count + 1) * sizeof(uint32_t));
      const Spectra spectra{frequencies_,          request_.normalization,       batch.curves.data<Curve>(),
                            powers.data<double>(), pending.data<uint32_t>() + 1, pending.data<uint32_t>()};
      device_.clear(spectra.pendingCount, sizeof(uint32_t));
      fast_ ? fast_->estimate(batch, spectra) : deferAll(device_, batch, spectra);
      // A GPU works on this batch meanwhile.
      const Range next = readBatch(curves.first + curves.count, result);
      const int64_t done = curves.first * frequencies_.count;
      fitPending(device_, batch, spectra, [&](double share) {
        context_.progress(done + static_cast<int64_t>(share * static_cast<double>(count)), total);
      });
      if (request_.peakCount > 0) {
        const Peaks peaks = pickPeaks(device_, spectra, curves.count, request_.peakCount, request_.tolerance);
        listEdgePeaks(peaks, curves, result.edgePeaks);
        store(peaks.rows, curves, 2 * request_.peakCount, *request_.peaks);
      }
      device_.checkCanceled();
      if (request_.power) store(powers, curves, frequencies_.count, *request_.power);
      context_.progress(done + count, total);
      curves = next;
    }
    if (fast_) result.job.settings = {fast_->geometry(), "curves"};
    result.job.settings.parts = parts;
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

  Range readBatch(int64_t first, PeriodogramResult& result) {
    device_.checkCanceled();
    const Range curves = batchFrom(first);
    std::vector<CurveError> errors;
    device_.timeOnHost(Step::load, [&] { errors = reader_.read(curves, frequencies_); });
    if (request_.failures && curves.count > 0) storeFailures(errors, curves, *request_.failures);
    result.failedCurves += std::ssize(errors);
    errors.resize(std::min(errors.size(), mostListed - result.curveErrors.size()));
    result.curveErrors.insert(result.curveErrors.end(), errors.begin(), errors.end());
    return curves;
  }

  void storeFailures(const std::vector<CurveError>& errors, Range curves, const OutputFile& output) const {
    std::vector<Failure> failures(curves.count, Failure::none);
    for (const CurveError& error : errors) failures[error.curve - curves.first] = failureOf(error);
    device_.timeOnHost(Step::store, [&] {
      File file(output.path, File::Access::write, output.field);
      file.write(failures.data(), failures.size(), output.offset + curves.first);
      file.close();
    });
  }

  void listEdgePeaks(const Peaks& peaks, Range curves, std::vector<EdgePeak>& list) const {
    if (list.size() == mostListed) return;
    std::vector<EdgeRanks> edges(curves.count);
    device_.read(edges.data(), peaks.edges.data(), edges.size() * sizeof(EdgeRanks));
    for (int64_t curve = 0; curve < curves.count; ++curve) {
      const auto [higher, lower] = std::minmax(edges[curve].first, edges[curve].last);
      for (const int32_t rank : {higher, lower}) {
        if (rank >= 0 && list.size() < mostListed) list.push_back({curves.first + curve, rank});
      }
    }
  }

  void store(const Buffer& rows, Range curves, int64_t length, OutputFile output) const {
    output.checksRange = false;
    storeValues(device_, rows.data(), Precision::float64, {curves, {0, length}, length}, Values::real, output);
  }

  Context& context_;
  Device& device_;
  const PeriodogramRequest& request_;
  CurveReader& reader_;
  FrequencyGrid frequencies_;
  std::optional<FastPowers> fast_;
  int64_t curvesEach_;
  int64_t pointsEach_;
};

}  // namespace

PeriodogramResult runPeriodogram(Context& context, const PeriodogramRequest& request) {
  CurveReader reader(context.device, request);
  PeriodogramResult result;
  result.frequencies =
      request.frequencies ? *request.frequencies : gridUpTo(request.highestFrequency, reader.longestSpan());
  if (request.peaks) PeriodogramRunner(context, request, reader, result.frequencies).run(result);
  result.job.record = context.device.takeRecord();
  return result;
}

}  // namespace cunfft
