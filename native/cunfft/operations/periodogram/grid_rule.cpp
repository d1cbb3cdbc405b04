#include "cunfft/operations/periodogram/grid_rule.h"

#include "cunfft/operations/periodogram/spectra.h"

namespace cunfft {
namespace {

constexpr int64_t curvesPerSurvey = 1 << 16;
/// A job of fewer powers is quick on any grid.
constexpr double fewPowers = 1e8;

/// The peaks of harmonic k are k times narrower, so the highest gets close to two samples.
double defaultSamplesPerPeak(int64_t harmonics) { return static_cast<double>(std::max<int64_t>(5, 2 * harmonics - 1)); }

}  // namespace

/// Of the curves whose span is above 0.
struct GridRule::Spans {
  double curves = 0;
  double longest = 0;
  /// These two leave out the curves whose own grids are too long.
  double longestThatFits = 0;
  double ownPowers = 0;
};

GridRule::GridRule(Context& context, const PeriodogramRequest& request, const CurveSource& source,
                   int64_t mostFrequencies)
    : mostFrequencies_(mostFrequencies) {
  if (const auto* grid = std::get_if<spec::FrequencyGrid>(&request.frequencies)) {
    longest_ = {grid->start, grid->step, grid->count};
    return;
  }
  if (const auto* periods = std::get_if<spec::PeriodRange>(&request.frequencies)) {
    range_ = {.max = 1 / periods->minPeriod, .samplesPerPeak = periods->samplesPerPeak, .perCurve = periods->perCurve};
    if (periods->maxPeriod) range_.min = 1 / *periods->maxPeriod;
    field_ = "frequencies.minPeriod";
    unit_ = "`minPeriod` is in the unit of inputs.times";
  } else {
    range_ = std::get<spec::FrequencyRange>(request.frequencies);
  }
  range_.samplesPerPeak = range_.samplesPerPeak.value_or(defaultSamplesPerPeak(request.harmonics.value_or(1)));

  const Spans spans = surveySpans(context, source);
  // Rows of spectra share a grid, and so does a job that only asks which grid that is.
  const bool mayDiffer = request.outputs.peaks && !request.outputs.power && !request.outputs.windowFunction;
  const bool sharingWastes = spans.longest > spans.longestThatFits ||
                             spans.curves * countFor(spans.longest) > std::max(fewPowers, 2 * spans.ownPowers);
  isPerCurve_ = mayDiffer && spans.longestThatFits > 0 && range_.perCurve.value_or(sharingWastes);
  longest_ = gridFor(isPerCurve_ ? spans.longestThatFits : spans.longest, mostPowers, "the longest curve");
}

GridRule::Spans GridRule::surveySpans(Context& context, const CurveSource& source) const {
  Spans all;
  for (const Range curves : Split{source.curves(), curvesPerSurvey}) {
    const std::vector<Range> rows = source.rowsOf(curves);
    std::vector<double> spans(curves.count);
    context.threads().run(curves.count,
                          [&](int64_t curve, int /*thread*/) { spans[curve] = source.spanOf(rows[curve]); });
    for (const double span : spans) {
      if (span == 0) continue;
      ++all.curves;
      all.longest = std::max(all.longest, span);
      if (!(countFor(span) <= static_cast<double>(mostFrequencies_))) continue;
      all.longestThatFits = std::max(all.longestThatFits, span);
      all.ownPowers += countFor(span);
    }
  }
  return all;
}

double GridRule::countFor(double span) const {
  const double step = 1 / (*range_.samplesPerPeak * span);
  if (!std::isfinite(step)) return 0;
  // With a least frequency these are astropy's, whose last lies within half a step of the range's end.
  return range_.min ? 1 + std::rint((range_.max - *range_.min) / step) : std::floor(range_.max / step + 0.5);
}

double GridRule::ownSpan(double span) const { return std::max(span, 1 / (*range_.samplesPerPeak * range_.max)); }

FrequencyGrid GridRule::gridFor(double span, int64_t most, const char* whose) const {
  const double step = 1 / (*range_.samplesPerPeak * span);
  const double count = countFor(span);
  if (count >= 1 && count <= static_cast<double>(most))
    return {range_.min.value_or(step / 2), step, static_cast<int64_t>(count)};
  throw Error(code::invalidInput,
              text(field_, ": expected from 1 to ", most, " frequencies, got ", count, ", since ", whose, " spans ",
                   span, "; ", unit_),
              field_);
}

FrequencyGrid GridRule::gridOf(double span) const {
  return isPerCurve_ ? gridFor(ownSpan(span), mostFrequencies_, "the curve") : longest_;
}

}  // namespace cunfft
