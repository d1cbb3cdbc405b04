#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// The coils' sensitivities: complex rows in the device's memory. Without any there is one coil, of ones.
struct Coils {
  /// One set of `count` maps, or a set for each item.
  std::shared_ptr<const Buffer> maps;
  /// Of the maps, and of the images that they multiply.
  Space space;
  int64_t count = 1;
  /// An image's index divided by this is its set of maps.
  int64_t imagesPerSet = INT64_MAX;

  /// The largest Σ |sensitivity|² of any cell. It waits for the device.
  double peakGain(Context& context) const;
};

/// Σ Sᴴ N S over the coils' maps S, for an inner operator N. It does not run in place.
///
/// The inner operator has a row for each product of an image and a map: image by image, and coil by coil within each.
/// Its precision may be wider than the images'. The products exist only `groupRows` at a time.
class SenseNormal final : public NormalOperator {
 public:
  /// `coils` and `inner` must outlive this.
  SenseNormal(const Coils& coils, const NormalOperator& inner, int64_t groupRows)
      : NormalOperator(inner.context, coils.space), coils_(coils), inner_(inner), groupRows_(groupRows) {}

  void applyNormal(const void* images, void* result, Range rows) const override;
  double roundoff() const override { return inner_.roundoff(); }

 private:
  const Coils& coils_;
  const NormalOperator& inner_;
  int64_t groupRows_;
};

/// A S for each coil's map S, and an inner operator A, whose rows are as above. A row of its range holds the samples
/// of all coils.
class Sense final : public LinearOperator {
 public:
  /// Gives some rows of the inner operator's range, which must last until it is called again.
  using Fetch = std::function<const void*(Range innerRows)>;

  /// `coils` and `inner` must outlive this.
  Sense(const Coils& coils, const LinearOperator& inner, int64_t groupRows)
      : LinearOperator(inner.context, coils.space, {coils.count * inner.range.length, inner.range.precision}),
        coils_(coils),
        inner_(inner),
        groupRows_(groupRows) {}

  void apply(const void* images, void* samples, Range rows, Input input = Input::kept) const override;
  void applyAdjoint(const void* samples, void* images, Range rows, Input input = Input::kept) const override;
  /// The same for samples that come a group at a time, so that they need not all fit in memory.
  void applyAdjoint(const Fetch& fetch, void* images, Range rows) const;

 private:
  const Coils& coils_;
  const LinearOperator& inner_;
  int64_t groupRows_;
};

}  // namespace cunfft
