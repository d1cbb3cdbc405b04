#pragma once

#include "cunfft/arrays/load.h"
#include "cunfft/operations/radio/baselines.h"
#include "cunfft/operations/radio/sky.h"

namespace cunfft {

/// The arrays of a request that describe what was measured, and how to read them.
struct ObservationSources {
  Source uvw;
  Source channels;
  /// None for a prediction, or for the point-spread function.
  std::optional<Source> visibilities;
  std::optional<Source> weights;
  std::optional<Source> flags;
  int64_t batch;
  std::vector<int> uvwSigns;
  LongBaselines longBaselines;
};

/// What one look at all rows finds. Only the visibilities in use count: those with a weight in some item.
struct Survey {
  int64_t used = 0;
  int64_t unused = 0;
  /// In wavelengths, without their signs.
  double longestU = 0;
  double longestV = 0;
  double leastW = INFINITY;
  double mostW = 0;
  /// Past half a cycle a pixel, be they kept or omitted.
  int64_t longBaselines = 0;
  /// By item.
  std::vector<double> weightSums;
};

/// Baselines in a device's memory.
struct LoadedBaselines {
  Baselines view;
  Buffer metres;
  Buffer wavenumbers;
};

/// Reads an observation's arrays. Here a weight is the one in use: 0 for a visibility that is flagged or omitted.
/// A visibility of weight 0 may hold anything, and so may the weight of a flagged one.
class Observation {
 public:
  Observation(const ObservationSources& sources, const Sky& sky);

  int64_t rows() const { return uvw_.size() / 3; }
  int64_t channels() const { return std::ssize(wavenumbers_); }
  /// Of one item.
  int64_t count() const { return rows() * channels(); }
  /// False if all weights are 1.
  bool isWeighted() const { return weights_ || flags_ || longBaselines_ == LongBaselines::omit; }
  /// The visibilities of some rows.
  Range visibilitiesOf(Range rows) const { return {rows.first * channels(), rows.count * channels()}; }

  /// Names the baselines, their weights and the sky for the cache. Empty if one of the arrays has no id.
  std::string key() const;
  /// The same with the visibilities.
  std::string keyWithVisibilities() const;

  /// Throws for a baseline that is not finite, or that is too long and to be refused.
  Survey survey(Context& context) const;

  LoadedBaselines loadBaselines(Context& context, Range rows) const;
  /// A byte for each visibility: whether it has a weight in some item.
  Buffer loadUsage(Context& context, Range visibilities) const;
  /// Reals. Like `loadValues`, this and the next throw NeedsDouble for values that a float cannot sum.
  Buffer loadWeights(Context& context, int64_t item, Range visibilities, Precision precision) const;
  /// Visibilities times their weights. Without visibilities, the weights as complex numbers.
  Buffer loadWeighted(Context& context, int64_t item, Range visibilities, Precision precision) const;

 private:
  /// The items whose weights may differ.
  int64_t weightedItems() const;
  /// The elements of an array that may hold one item for all.
  Range placeIn(const ArrayReader& array, int64_t item, Range visibilities) const;
  /// Calls `visit(indices, baselineAt)` for each row's share. Indices count from 0, and `baselineAt(index)` is a Uvw.
  template <class Visit>
  void forEachRow(Range visibilities, const Visit& visit) const;
  double cyclesPerPixel(const Uvw& uvw) const;
  /// For the pixels, so that it would fold into the image.
  bool isTooLong(const Uvw& uvw) const;
  /// The narrower one that holds the weights and the flags exactly.
  Precision weightPrecision() const;
  /// Before long baselines are omitted.
  template <class Real>
  void readStatedWeights(int64_t item, Range visibilities, Real* weights) const;
  template <class Real>
  void readWeights(int64_t item, Range visibilities, Real* weights) const;
  template <class Real>
  void readWeighted(int64_t item, Range visibilities, Real* values) const;
  template <class Real>
  void surveyPiece(Range visibilities, Survey& survey) const;
  [[noreturn]] void refuseLongBaselines(const Survey& survey) const;

  ArrayReader uvw_;
  std::optional<ArrayReader> visibilities_;
  std::optional<ArrayReader> weights_;
  std::optional<ArrayReader> flags_;
  std::vector<double> wavenumbers_;
  /// Ascending or descending.
  bool hasOrderedChannels_;
  int64_t batch_;
  std::vector<int> signs_;
  LongBaselines longBaselines_;
  Sky sky_;
};

}  // namespace cunfft
