#pragma once

#include "cunfft/device/device.h"

namespace cunfft {

/// Some coils of some images. Its vectors lie image by image, and coil by coil within each.
struct CoilGroup {
  Range images;
  Range coils;

  int64_t vectors() const { return images.count * coils.count; }
};

/// Goes between images and their vectors, one for each coil. The vectors may be in another arithmetic.
class Coils {
 public:
  /// Without sensitivities there is one coil, of ones. They and the images are complex rows in `precision`.
  Coils(Device& device, Buffer sensitivities, int64_t cells, Precision precision);

  int64_t count() const { return count_; }

  /// Covers all coils of these images with groups of up to `most` vectors, each a run of (image, coil).
  void forEachGroup(int64_t images, int64_t most, const std::function<void(const CoilGroup&)>& body) const;
  /// vector = sensitivity · image
  void expand(const CoilGroup& group, const void* images, void* vectors, Precision arithmetic) const;
  /// image = Σ conj(sensitivity) · vector. Groups after an image's first add to it.
  void combine(const CoilGroup& group, const void* vectors, Precision arithmetic, void* images) const;
  /// The largest Σ |sensitivity|² of any cell. It waits for the device.
  double peakGain() const;

 private:
  Device& device_;
  Buffer sensitivities_;
  int64_t cells_;
  Precision precision_;
  int64_t count_;
};

}  // namespace cunfft
