#include "cunfft/operations/periodogram/curve_reader.h"

#include <cfloat>
#include <iomanip>

#include "cunfft/core/error.h"
#include "cunfft/core/numbers.h"
#include "cunfft/operations/periodogram/cadence.h"
#include "cunfft/operations/periodogram/lomb_scargle.h"
#include "cunfft/operations/periodogram/time_rounding.h"

namespace cunfft {
namespace {

/// A sinusoid and a constant pass through any three points.
constexpr int64_t fewestPoints = 4;
/// Past this many cycles over a curve, the rounding of a frequency moves its phase by a thousandth of a cycle.
constexpr double mostCycles = 1e13;

std::vector<double> readReals(const ArrayReader& array, Range range) {
  std::vector<double> values(range.count);
  if (range.count > 0) array.read(range, Values::real, values.data());
  return values;
}

/// Calls `visit` with each stretch of a range that may be long.
template <class Visit>
void forEachStretch(Range range, Context& context, const Visit& visit) {
  for (int64_t done = 0; done < range.count; done += pointsPerStretch) {
    context.checkCanceled();
    visit(Range{range.first + done, std::min(pointsPerStretch, range.count - done)});
  }
}

/// Whether an error is about one curve's numbers, and leaves the others to go on.
bool failsOnlyItsCurve(const Error& error) {
  const std::string_view name = error.code;
  return name == code::invalidInput || name == code::nonFiniteInput || name == code::resultOverflow;
}

/// Sets the times, and returns how far their rounding reaches.
double placeTimes(const std::vector<double>& times, const FrequencyGrid& frequencies, CurvePoint* points) {
  const auto [least, most] = std::ranges::minmax(times);
  const double highest = frequencies.at(frequencies.count).high;
  if (!((most - least) * highest <= mostCycles)) {
    throw Error(code::invalidInput, text("inputs.times: expected at most ", mostCycles, " cycles over a curve, got ",
                                         "a span of ", most - least, " at frequencies up to ", highest));
  }
  const bool isFar = subtractsExactly(least, most);
  for (size_t point = 0; point < times.size(); ++point) points[point].time = times[point] - (isFar ? least : 0);
  return DBL_EPSILON * std::max(-least, most) + 2 * DBL_EPSILON * (most - least);
}

}  // namespace

struct CurveReader::Columns {
  std::vector<double> times;
  std::vector<double> values;
  std::vector<double> errors;
};

CurveReader::CurveReader(Context& context, const PeriodogramRequest& request)
    : context_(context),
      request_(request),
      times_(request.inputs.times),
      values_(request.inputs.values),
      offsets_{0, times_.size()} {
  values_.expectSize(times_.size());
  if (request.inputs.errors) errors_.emplace(*request.inputs.errors).expectSize(times_.size());
  if (request.inputs.offsets) readOffsets();
}

void CurveReader::readOffsets() {
  const ArrayReader array(*request_.inputs.offsets);
  if (array.size() < 2) array.expectSize(2);
  const std::vector<double> offsets = readReals(array, {0, array.size()});
  offsets_.clear();
  for (int64_t index = 0; index < array.size(); ++index) {
    const bool isLast = index + 1 == array.size();
    const int64_t least = isLast ? times_.size() : index == 0 ? 0 : offsets_.back();
    const int64_t most = index == 0 ? 0 : times_.size();
    const double offset = offsets[index];
    if (!(offset >= static_cast<double>(least) && offset <= static_cast<double>(most) &&
          offset == std::floor(offset))) {
      const std::string expected = least == most ? text(least) : text("a whole number from ", least, " to ", most);
      throw Error(code::invalidInput,
                  text(array.nameOf(index), ": expected ", expected, ", got ", std::setprecision(17), offset,
                       "; offsets rise from 0 to the number of points"),
                  array.field());
    }
    offsets_.push_back(static_cast<int64_t>(offset));
  }
}

double CurveReader::longestSpan() const {
  std::vector<double> spans(curves());
  context_.threads().run(curves(), [&](int64_t curve, int /*thread*/) {
    double least = INFINITY;
    double most = -INFINITY;
    forEachStretch({offsets_[curve], lengthOf(curve)}, context_, [&](Range stretch) {
      for (const double time : readReals(times_, stretch)) {
        if (!std::isfinite(time)) continue;
        least = std::min(least, time);
        most = std::max(most, time);
      }
    });
    spans[curve] = std::max(0.0, most - least);
  });
  return std::ranges::max(spans);
}

std::vector<double> CurveReader::readFinite(const ArrayReader& array, Range range) const {
  std::vector<double> values(range.count);
  forEachStretch(range, context_, [&](Range stretch) {
    array.read(stretch, Values::real, values.data() + (stretch.first - range.first));
  });
  if (std::isfinite(peakOf(values.data(), range.count))) return values;
  const auto found = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
  throw Error(code::nonFiniteInput, text(array.nameOf(range.first + (found - values.begin())),
                                         ": expected a finite number, got ", std::isnan(*found) ? "NaN" : "infinity"));
}

CurveReader::Columns CurveReader::readColumns(int64_t curve) const {
  const Range range{offsets_[curve], lengthOf(curve)};
  if (range.count < fewestPoints) {
    throw Error(code::invalidInput, text("too few points: expected at least ", fewestPoints, ", got ", range.count));
  }
  Columns columns{readFinite(times_, range), readFinite(values_, range),
                  errors_ ? readFinite(*errors_, range) : std::vector<double>(range.count, 1)};
  const auto found = std::ranges::find_if(columns.errors, [](double error) { return error <= 0; });
  if (found == columns.errors.end()) return columns;
  throw Error(code::invalidInput, text(errors_->nameOf(range.first + (found - columns.errors.begin())),
                                       ": expected a number above 0, got ", *found));
}

Curve CurveReader::prepare(int64_t curve, const FrequencyGrid& frequencies, CurvePoint* points) const {
  const auto [times, values, errors] = readColumns(curve);
  const int64_t count = lengthOf(curve);
  Curve prepared{.heaviest = std::ranges::min_element(errors) - errors.begin(),
                 .timeRounding = placeTimes(times, frequencies, points)};
  requireFineTimes(times, request_.inputs.times, frequencies.at(frequencies.count - 1).high);
  context_.checkCanceled();

  // Relative to the heaviest point, so that neither a large mean nor the scale costs digits.
  const double finest = errors[prepared.heaviest];
  const double base = values[prepared.heaviest] / 2;
  const auto [least, most] = std::ranges::minmax(values);
  const double range = std::max(most / 2 - least / 2, DBL_MIN);
  double weights = 0;
  double mean = 0;
  for (int64_t point = 0; point < count; ++point) {
    const double ratio = finest / errors[point];
    points[point].weight = ratio * ratio;
    points[point].value = (values[point] / 2 - base) / range;
    weights += points[point].weight;
    mean += points[point].weight * points[point].value;
  }
  mean /= weights;
  double squares = 0;
  for (int64_t point = 0; point < count; ++point) {
    points[point].value -= mean;
    squares += points[point].weight * points[point].value * points[point].value;
  }
  if (!(squares >= DBL_MIN)) {
    throw Error(code::invalidInput, text("the curve is constant at ", 2 * base, ", so it has no period"));
  }
  const double share = 1 / weights;
  const double stretch = std::sqrt(weights / squares);
  for (int64_t point = 0; point < count; ++point) {
    points[point].weight *= share;
    points[point].value *= stretch;
  }

  prepared.psdScale = 2 * squares * (range / finest) * (range / finest);
  const bool single = request_.precision == Precision::float32;
  const bool holds = single ? std::isnormal(static_cast<float>(prepared.psdScale)) : std::isnormal(prepared.psdScale);
  if (request_.normalization == Normalization::psd && !holds) {
    throw Error(code::resultOverflow, "the powers are out of the precision's range; scale the values or the errors");
  }
  if (request_.peaks > 0) prepared.aliasing = findAliasing({points, points + count}, frequencies, context_);
  return prepared;
}

std::vector<CurveError> CurveReader::read(Range curves, const FrequencyGrid& frequencies) {
  const int64_t firstPoint = offsets_[curves.first];
  pointCount_ = offsets_[curves.first + curves.count] - firstPoint;
  if (pointCount_ > capacity_) {
    capacity_ = pointCount_ + pointCount_ / 4;
    points_ = std::make_unique_for_overwrite<CurvePoint[]>(capacity_);
  }
  list_.assign(curves.count, {});
  std::vector<std::optional<CurveError>> failures(curves.count);
  context_.threads().run(curves.count, [&](int64_t index, int /*thread*/) {
    const int64_t curve = curves.first + index;
    const Range range{offsets_[curve] - firstPoint, lengthOf(curve)};
    CurvePoint* points = points_.get() + range.first;
    const CurvePoint unused{0, 0, 0, index};
    std::fill_n(points, range.count, unused);
    try {
      list_[index] = prepare(curve, frequencies, points);
    } catch (const Error& error) {
      if (!failsOnlyItsCurve(error)) throw;
      failures[index] = {curve, error.code, error.what()};
      list_[index].failed = true;
      std::fill_n(points, range.count, unused);
    }
    list_[index].points = range;
  });
  std::vector<CurveError> errors;
  for (auto& failure : failures) {
    if (failure) errors.push_back(std::move(*failure));
  }
  return errors;
}

CurveBatch CurveReader::upload() {
  CurveBatch batch{list_, context_.copyOf(list_), context_.allocate(pointCount_ * sizeof(CurvePoint))};
  if (pointCount_ == 0) return batch;
  context_.upload(batch.points.data(), batch.points.bytes(), [&](std::byte* chunk, size_t offset, size_t bytes) {
    std::memcpy(chunk, reinterpret_cast<const std::byte*>(points_.get()) + offset, bytes);
  });
  return batch;
}

}  // namespace cunfft
