#pragma once

#include "cunfft/core/split.h"
#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// Some coils of some images. Its products of an image and a map lie image by image, and coil by coil within each.
struct CoilGroup {
  Range images;
  Range coils;
  /// Among the products of all images and coils.
  Range rows;
};

/// The coils' sensitivities: complex rows in the device's memory. Without any there is one coil, of ones.
/// The products exist only a group at a time, and may be in a wider precision.
struct Coils {
  Buffer maps;
  /// Of the maps, and of the images that they multiply.
  Space space;

  int64_t count() const { return std::max<int64_t>(1, maps.bytes() / space.bytes(1)); }
  /// The largest Σ |sensitivity|² of any cell. It waits for the device.
  double peakGain(Context& context) const;

  /// Calls `body` with each group of up to `groupRows` products, and with room for them in the domain of `inner`.
  void forEachGroup(const NormalOperator& inner, int64_t images, int64_t groupRows,
                    const std::function<void(const CoilGroup&, void* products)>& body) const;
  /// product = sensitivity · image
  void expand(const NormalOperator& inner, const CoilGroup& group, const void* images, void* products) const;
  /// image = Σ conj(sensitivity) · product. Groups after an image's first add to it.
  void combine(const NormalOperator& inner, const CoilGroup& group, const void* products, void* images) const;
};

/// Σ Sᴴ N S over the coils' maps S, for an inner operator N. It does not run in place.
class SenseNormal final : public NormalOperator {
 public:
  /// `coils` and `inner` must outlive this.
  SenseNormal(const Coils& coils, const NormalOperator& inner, int64_t groupRows)
      : NormalOperator(inner.context, coils.space), coils_(coils), inner_(inner), groupRows_(groupRows) {}

  void applyNormal(const void* images, void* result, int64_t rows) const override;
  double roundoff() const override { return inner_.roundoff(); }

 private:
  const Coils& coils_;
  const NormalOperator& inner_;
  int64_t groupRows_;
};

/// Σ Sᴴ AᴴW y over the coils, for an inner operator A. `load` gives the rows y of one group at a time, so that they
/// need not all fit in memory.
Buffer senseAdjoint(const Coils& coils, const LinearOperator& inner, int64_t groupRows, int64_t images,
                    const std::function<Buffer(Range rows)>& load);

}  // namespace cunfft
