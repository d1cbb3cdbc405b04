#include "cunfft/operations/radio/observation.h"

#include <iomanip>
#include <numeric>

#include "cunfft/core/error.h"
#include "cunfft/core/split.h"
#include "cunfft/plan/cache.h"

namespace cunfft {
namespace {

constexpr double speedOfLight = 299792458;
/// The visibilities that a host thread holds at a time.
constexpr int64_t pieceLength = 2048;
/// The survey's tasks do not depend on the threads, so that its sums repeat.
constexpr int64_t surveyTasks = 64;
/// Half a cycle a pixel, and room for the rounding of a pixel size that was chosen to give just that.
constexpr double nyquistLimit = 0.5 * (1 + 1e-9);
/// Beyond this, a double holds nothing of a phase.
constexpr double mostWavelengths = 1e18;
/// Peaks from 1/n to n are safe in a float, even when summed 2³¹ times.
constexpr double safePeak = 0x1p60;

[[noreturn]] void refuseNonFinite(const ArrayReader& array, int64_t element, double value, const char* advice = "") {
  throw Error(
      code::nonFiniteInput,
      text(array.nameOf(element), ": expected a finite number, got ", std::isnan(value) ? "NaN" : "infinity", advice),
      array.field());
}

std::optional<ArrayReader> open(const std::optional<Source>& source) {
  return source ? std::optional<ArrayReader>(*source) : std::nullopt;
}

std::vector<double> readWavenumbers(const ArrayReader& channels) {
  std::vector<double> values(channels.size());
  channels.read({0, channels.size()}, Values::real, values.data());
  for (int64_t channel = 0; channel < channels.size(); ++channel) {
    const double hertz = values[channel];
    if (!std::isfinite(hertz)) refuseNonFinite(channels, channel, hertz);
    if (hertz <= 0) {
      throw Error(code::invalidInput, text(channels.nameOf(channel), ": expected a frequency above 0 Hz, got ", hertz),
                  channels.field());
    }
    values[channel] = hertz / speedOfLight;
  }
  return values;
}

/// Calls `visit` with the pieces of a range.
template <class Visit>
void forEachPiece(Range range, const Visit& visit) {
  for (const Range piece : Split{range.count, pieceLength}) visit(Range{range.first + piece.first, piece.count});
}

/// Has host threads fill a buffer on the device, by `fill(piece, values)`.
template <class Value, class Fill>
Buffer uploadInPieces(Context& context, Range range, const Fill& fill) {
  context.stopComputing();
  Buffer buffer = context.allocate(range.count * sizeof(Value));
  if (range.count == 0) return buffer;
  context.transfer([&] {
    context.upload(buffer.data(), buffer.bytes(), [&](std::byte* chunk, size_t offset, size_t bytes) {
      context.checkCanceled();
      const Range own{range.first + static_cast<int64_t>(offset / sizeof(Value)),
                      static_cast<int64_t>(bytes / sizeof(Value))};
      forEachPiece(own, [&](Range piece) { fill(piece, reinterpret_cast<Value*>(chunk) + piece.first - own.first); });
    });
  });
  return buffer;
}

bool isSafeInFloat(double peak) { return peak <= safePeak && peak >= 1 / safePeak; }

/// The same for values of `Parts` reals. `read(piece, values)` gives them as doubles, or more quickly as floats, which
/// are tried first if its sources `fitFloat`.
template <int Parts, class Read>
Buffer uploadValues(Context& context, Range range, Precision precision, bool fitFloat, const Read& read) {
  if (precision == Precision::float64) {
    return uploadInPieces<std::array<double, Parts>>(context, range,
                                                     [&](Range piece, auto* target) { read(piece, target->data()); });
  }
  std::atomic<bool> hasSafePeak = false;
  std::atomic<bool> hasTinyPeak = false;
  Buffer buffer = uploadInPieces<std::array<float, Parts>>(context, range, [&](Range piece, auto* target) {
    const int64_t count = Parts * piece.count;
    if (fitFloat) read(piece, target->data());
    double peak = fitFloat ? peakOf(target->data(), count) : 0;
    if (!isSafeInFloat(peak)) {
      double wide[Parts * pieceLength];
      read(piece, wide);
      peak = peakOf(wide, count);
      if (peak > safePeak) throw NeedsDouble{};
      std::copy_n(wide, count, target->data());
    }
    std::atomic<bool>& found = isSafeInFloat(peak) ? hasSafePeak : hasTinyPeak;
    if (peak > 0 && !found) found = true;
  });
  if (hasTinyPeak && !hasSafePeak) throw NeedsDouble{};
  return buffer;
}

/// Throws for the first of some values that is not finite. They are from `elements` of an array, `parts` for each.
template <class Real>
void checkFinite(const ArrayReader& array, Range elements, const Real* values, int parts, const char* advice) {
  const int64_t count = parts * elements.count;
  if (std::isfinite(peakOf(values, count))) return;
  const Real* offender = std::find_if_not(values, values + count, [](Real value) { return std::isfinite(value); });
  refuseNonFinite(array, elements.first + (offender - values) / parts, *offender, advice);
}

}  // namespace

Observation::Observation(const ObservationSources& sources, const Sky& sky)
    : uvw_(sources.uvw),
      visibilities_(open(sources.visibilities)),
      weights_(open(sources.weights)),
      flags_(open(sources.flags)),
      wavenumbers_(readWavenumbers(ArrayReader(sources.channels))),
      hasOrderedChannels_(std::ranges::is_sorted(wavenumbers_) || std::ranges::is_sorted(wavenumbers_, std::greater())),
      batch_(sources.batch),
      signs_(sources.uvwSigns),
      longBaselines_(sources.longBaselines),
      sky_(sky) {
  uvw_.expectSize(3 * rows());
  if (visibilities_) visibilities_->expectSize(batch_ * count());
  for (const auto* array : {&weights_, &flags_}) {
    if (*array && (*array)->size() != count()) (*array)->expectSize(batch_ * count());
  }
}

std::string Observation::key() const {
  if (uvw_.key().empty() || (weights_ && weights_->key().empty()) || (flags_ && flags_->key().empty())) return {};
  // The channels are few, so they may as well come with each request.
  std::string name = cunfft::key(uvw_.key(), weights_ ? weights_->key() : "-", flags_ ? flags_->key() : "-", batch_,
                                 int(longBaselines_), signs_[0], signs_[1], signs_[2], sky_.wTerm);
  for (int axis = 0; axis < 2; ++axis) name += cunfft::key(sky_.pixels[axis], sky_.pixelSize[axis], sky_.center[axis]);
  return name.append(reinterpret_cast<const char*>(wavenumbers_.data()), wavenumbers_.size() * sizeof(double));
}

std::string Observation::keyWithVisibilities() const {
  return key().empty() || !visibilities_ || visibilities_->key().empty() ? ""
                                                                         : cunfft::key(visibilities_->key(), key());
}

int64_t Observation::weightedItems() const {
  return (weights_ && weights_->size() > count()) || (flags_ && flags_->size() > count()) ? batch_ : 1;
}

Precision Observation::weightPrecision() const {
  return (!weights_ || weights_->fitsFloat()) && (!flags_ || flags_->fitsFloat()) ? Precision::float32
                                                                                  : Precision::float64;
}

Range Observation::placeIn(const ArrayReader& array, int64_t item, Range visibilities) const {
  return {(array.size() > count() ? item * count() : 0) + visibilities.first, visibilities.count};
}

template <class Visit>
void Observation::forEachRow(Range visibilities, const Visit& visit) const {
  const int64_t firstRow = visibilities.first / channels();
  const int64_t rows = ceilDiv(visibilities.first + visibilities.count, channels()) - firstRow;
  double metres[3 * pieceLength];
  uvw_.read({3 * firstRow, 3 * rows}, Values::real, metres);
  checkFinite(uvw_, {3 * firstRow, 3 * rows}, metres, 1, "");
  const Baselines baselines{metres, wavenumbers_.data(), rows, channels()};
  int64_t channel = visibilities.first % channels();
  for (int64_t row = 0, index = 0; row < rows; ++row, channel = 0) {
    const Range indices{index, std::min(channels() - channel, visibilities.count - index)};
    visit(indices, [&](int64_t each) { return baselines.at(row, channel + each - indices.first); });
    index += indices.count;
  }
}

double Observation::cyclesPerPixel(const Uvw& uvw) const {
  // One pixel cannot fold.
  return std::max(sky_.pixels[0] > 1 ? std::fabs(uvw.u) * sky_.pixelSize[0] : 0,
                  sky_.pixels[1] > 1 ? std::fabs(uvw.v) * sky_.pixelSize[1] : 0);
}

bool Observation::isTooLong(const Uvw& uvw) const { return cyclesPerPixel(uvw) > nyquistLimit; }

template <class Real>
void Observation::readStatedWeights(int64_t item, Range visibilities, Real* weights) const {
  if (weights_) {
    weights_->read(placeIn(*weights_, item, visibilities), Values::real, weights);
  } else {
    std::fill_n(weights, visibilities.count, 1);
  }
  if (flags_) {
    Real flags[pieceLength];
    flags_->read(placeIn(*flags_, item, visibilities), Values::real, flags);
    for (int64_t index = 0; index < visibilities.count; ++index) weights[index] = flags[index] ? 0 : weights[index];
  }
  if (weights_) {
    checkFinite(*weights_, placeIn(*weights_, item, visibilities), weights, 1, "; flag its visibility to leave it out");
  }
}

template <class Real>
void Observation::readWeights(int64_t item, Range visibilities, Real* weights) const {
  readStatedWeights(item, visibilities, weights);
  if (longBaselines_ != LongBaselines::omit) return;
  forEachRow(visibilities, [&](Range indices, const auto& baselineAt) {
    for (int64_t index = indices.first; index < indices.first + indices.count; ++index) {
      if (isTooLong(baselineAt(index))) weights[index] = 0;
    }
  });
}

template <class Real>
void Observation::readWeighted(int64_t item, Range visibilities, Real* values) const {
  Real weights[pieceLength];
  readWeights(item, visibilities, weights);
  if (!visibilities_) {
    for (int64_t index = 0; index < 2 * visibilities.count; ++index) values[index] = index % 2 ? 0 : weights[index / 2];
    return;
  }
  const Range elements = placeIn(*visibilities_, item, visibilities);
  visibilities_->read(elements, Values::complex, values);
  if (!std::isfinite(peakOf(values, 2 * elements.count))) {
    for (int64_t index = 0; index < 2 * elements.count; ++index) values[index] = weights[index / 2] ? values[index] : 0;
    checkFinite(*visibilities_, elements, values, 2, "; flag it, or give it the weight 0, to leave it out");
  }
  for (int64_t index = 0; index < elements.count; ++index) {
    values[2 * index] *= weights[index];
    values[2 * index + 1] *= weights[index];
  }
}

template <class Real>
void Observation::surveyPiece(Range visibilities, Survey& survey) const {
  Real weights[pieceLength];
  uint8_t isUsed[pieceLength] = {};
  for (int64_t item = 0; item < weightedItems(); ++item) {
    readStatedWeights(item, visibilities, weights);
    for (int64_t index = 0; index < visibilities.count; ++index) isUsed[index] |= weights[index] != 0;
    if (longBaselines_ == LongBaselines::omit) readWeights(item, visibilities, weights);
    survey.weightSums[item] += std::transform_reduce(weights, weights + visibilities.count, 0.0, std::plus(),
                                                     [](double weight) { return weight; });
  }
  // A copy, which can stay in registers.
  Survey found = std::move(survey);
  const auto measure = [&](const Uvw& uvw) {
    found.longestU = std::max(found.longestU, std::fabs(uvw.u));
    found.longestV = std::max(found.longestV, std::fabs(uvw.v));
    found.leastW = std::min(found.leastW, std::fabs(uvw.w));
    found.mostW = std::max(found.mostW, std::fabs(uvw.w));
  };
  forEachRow(visibilities, [&](Range indices, const auto& baselineAt) {
    int64_t first = indices.first;
    int64_t last = first + indices.count - 1;
    while (first <= last && !isUsed[first]) ++first;
    while (first < last && !isUsed[last]) --last;
    // A baseline grows with the frequency, so the two outermost channels in use bound all between them.
    if (last - first > 1 && hasOrderedChannels_ && !isTooLong(baselineAt(first)) && !isTooLong(baselineAt(last))) {
      found.used += std::accumulate(isUsed + first, isUsed + last + 1, 0);
      measure(baselineAt(first));
      measure(baselineAt(last));
      return;
    }
    for (int64_t index = first; index <= last; ++index) {
      if (!isUsed[index]) continue;
      const bool isLong = isTooLong(baselineAt(index));
      found.longBaselines += isLong;
      if (isLong && longBaselines_ == LongBaselines::omit) continue;
      ++found.used;
      measure(baselineAt(index));
    }
  });
  survey = std::move(found);
}

Survey Observation::survey(Context& context) const {
  const Survey empty{.weightSums = std::vector<double>(weightedItems())};
  const Split tasks{count(), std::max(16 * pieceLength, ceilDiv(count(), surveyTasks))};
  std::vector<Survey> parts(tasks.parts(), empty);
  context.stopComputing();
  context.timeOnHost(Step::load, [&] {
    context.threads().run(tasks.parts(), [&](int64_t task, int /*thread*/) {
      forEachPiece(tasks[task], [&](Range piece) {
        context.checkCanceled();
        withReal(weightPrecision(), [&]<class Real>(Real) { surveyPiece<Real>(piece, parts[task]); });
      });
    });
  });
  Survey whole = empty;
  for (const Survey& part : parts) {
    whole.used += part.used;
    whole.longBaselines += part.longBaselines;
    whole.longestU = std::max(whole.longestU, part.longestU);
    whole.longestV = std::max(whole.longestV, part.longestV);
    whole.leastW = std::min(whole.leastW, part.leastW);
    whole.mostW = std::max(whole.mostW, part.mostW);
    for (int64_t item = 0; item < weightedItems(); ++item) whole.weightSums[item] += part.weightSums[item];
  }
  if (!std::isfinite(peakOf(whole.weightSums.data(), weightedItems()))) {
    throw Error(code::resultOverflow, "inputs.weights: their sum is too large for double precision; scale them",
                "inputs.weights");
  }
  whole.unused = count() - whole.used;
  whole.weightSums.resize(batch_, double{whole.weightSums.front()});
  if (const double longest = std::max({whole.longestU, whole.longestV, whole.mostW}); longest > mostWavelengths) {
    throw Error(code::invalidInput,
                text("inputs.uvw: expected baselines of under ", mostWavelengths, " wavelengths, got one of ", longest,
                     "; uvw is in metres, and channels in Hz"),
                uvw_.field());
  }
  if (whole.longBaselines > 0 && longBaselines_ == LongBaselines::refuse) refuseLongBaselines(whole);
  return whole;
}

void Observation::refuseLongBaselines(const Survey& survey) const {
  const double longest = std::max(survey.longestU, survey.longestV);
  // Rounded down, so that the size as printed will do.
  const double unit = std::pow(10, std::floor(std::log10(0.5 / longest)) - 2);
  throw Error(
      code::nodeOutOfRange,
      text("pixelSize: ", survey.longBaselines, " of ", survey.used,
           " visibilities are too long for these pixels, and would fold into the image: they reach ",
           std::setprecision(4), cyclesPerPixel({survey.longestU, survey.longestV, 0}),
           " cycles a pixel, and the limit is 0.5. Use pixels of at most ", std::floor(0.5 / longest / unit) * unit,
           " radians, or set `longBaselines` to `omit` or `keep`. uvw is in metres, and channels in Hz"),
      "pixelSize");
}

LoadedBaselines Observation::loadBaselines(Context& context, Range rows) const {
  LoadedBaselines loaded;
  loaded.metres = uploadInPieces<double>(context, {3 * rows.first, 3 * rows.count}, [&](Range piece, double* metres) {
    uvw_.read(piece, Values::real, metres);
    for (int64_t index = 0; index < piece.count; ++index) metres[index] *= signs_[(piece.first + index) % 3];
  });
  loaded.wavenumbers = context.copyOf(wavenumbers_);
  loaded.view = {loaded.metres.data<double>(), loaded.wavenumbers.data<double>(), rows.count, channels()};
  return loaded;
}

Buffer Observation::loadUsage(Context& context, Range visibilities) const {
  return uploadInPieces<uint8_t>(context, visibilities, [&](Range piece, uint8_t* isUsed) {
    std::fill_n(isUsed, piece.count, 0);
    withReal(weightPrecision(), [&]<class Real>(Real) {
      Real weights[pieceLength];
      for (int64_t item = 0; item < weightedItems(); ++item) {
        readWeights(item, piece, weights);
        std::transform(weights, weights + piece.count, isUsed, isUsed,
                       [](Real weight, uint8_t used) { return used | (weight != 0); });
      }
    });
  });
}

Buffer Observation::loadWeights(Context& context, int64_t item, Range visibilities, Precision precision) const {
  return uploadValues<1>(context, visibilities, precision, weightPrecision() == Precision::float32,
                         [&](Range piece, auto* weights) { readWeights(item, piece, weights); });
}

Buffer Observation::loadWeighted(Context& context, int64_t item, Range visibilities, Precision precision) const {
  const bool fitFloat = weightPrecision() == Precision::float32 && (!visibilities_ || visibilities_->fitsFloat());
  return uploadValues<2>(context, visibilities, precision, fitFloat,
                         [&](Range piece, auto* values) { readWeighted(item, piece, values); });
}

}  // namespace cunfft
