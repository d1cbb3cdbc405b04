#pragma once

#include "cunfft/operations/radio/stack_design.h"

namespace cunfft {

/// The image's side of w-stacking. A plane's screen is exp(−2πi w (n − 1 − middleHeight)) at that plane's w.
/// Images are reals, and a plane's modes complex, both of the design's arithmetic.
class Screens {
 public:
  Screens(Context& context, const Sky& sky, const StackDesign& design);

  static double bytesFor(const Sky& sky, Precision arithmetic);

  /// image += Re(modes · screen)
  void addPlane(int64_t plane, const void* modes, void* image) const;
  /// modes = image · conj(screen)
  void makePlane(int64_t plane, const void* image, void* modes) const;
  /// Multiplies by 1/n and the w window's roll-off, and blanks the pixels beyond the horizon.
  void correct(void* image) const;

 private:
  Context& context_;
  Sky sky_;
  WAxis axis_;
  Precision arithmetic_;
  // These tables cover only half of an axis that is symmetric about the phase centre.
  Buffer heights_;
  Buffer corrections_;
  Buffer screen_;
};

}  // namespace cunfft
