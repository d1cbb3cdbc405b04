#pragma once

#include "cunfft/operations/radio/stack_design.h"

namespace cunfft {

/// A direction on the sky, as l, m and n − 1, to which visibilities are phased before they are gridded.
struct PhaseCenter {
  double l;
  double m;
  double height;
};

/// Some rows' visibilities in the order of their bins of w. Each one in use has a slot, and its values there are
/// samples: phased to the middle of the image, and, for a negative w, conjugated as if the baseline were reversed.
class WOrder {
 public:
  static constexpr uint32_t noSlot = UINT32_MAX;
  /// A visibility's slot, and while it is found, its usage and its share of the counters.
  static constexpr double bytesEach = 6;

  WOrder(Context& context, const Observation& observation, Range rows, const WAxis& axis, bool allAreUsed);

  const Baselines& baselines() const { return baselines_.view; }
  /// Each bin's first slot, and then the number of slots.
  const std::vector<int64_t>& binStarts() const { return binStarts_; }
  size_t bytes() const { return slots_.bytes() + baselines_.metres.bytes(); }

  /// Writes the visibility in each of some slots, `stride` apart.
  void listVisibilities(Context& context, Range slots, uint32_t* list, int64_t stride) const;

  // Each of these moves values between some visibilities, counted from the first row, and those of their slots that
  // lie in a range. Both arrays start at the start of their range.
  void gatherWeights(Context& context, Range visibilities, const Buffer& weights, Range slots, const Buffer& sorted,
                     Precision arithmetic) const;
  /// Multiplies the samples by their weights.
  void weighSamples(Context& context, Range visibilities, const Buffer& weights, Range slots, const Buffer& samples,
                    Precision arithmetic) const;
  /// If it `subtracts`, each sample becomes its visibility less what it was.
  void gatherSamples(Context& context, Range visibilities, const Buffer& values, Range slots, const Buffer& samples,
                     Precision arithmetic, PhaseCenter center, bool subtracts) const;
  /// To all of the visibilities.
  void scatterSamples(Context& context, Range slots, const Buffer& samples, const Buffer& values, Precision arithmetic,
                      PhaseCenter center) const;

 private:
  LoadedBaselines baselines_;
  Buffer slots_;
  std::vector<int64_t> binStarts_;
};

}  // namespace cunfft
