#pragma once

#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// One image's part in `Penalty::shrink`.
struct Shrinkage {
  /// Given: τ.
  double threshold = 0;
  /// Found: R(x), and a bound on how far ½‖x − v‖² + τ R(x) lies above its minimum, beyond what rounding explains.
  double penalty = 0;
  double gap = 0;
};

/// The images that a penalty is for.
struct Images {
  int64_t count;
  /// Slowest first, after leading ones. So the last axis is the one along which cells lie side by side.
  Shape axes;
  Precision precision;

  int64_t cells() const { return volume(axes); }
  size_t bytes() const { return count * cells() * complexBytes(precision); }
};

/// A convex function R of an image, with R(a·x) = |a| R(x).
class Penalty {
 public:
  virtual ~Penalty() = default;

  /// Replaces each image v with the x that minimises ½‖x − v‖² + τ R(x). Both pointers are to the device's memory.
  virtual void shrink(void* images, Shrinkage* shrinkages) = 0;
  /// For one that finds x by iterating: the last gap was this many times what the solver can bear.
  virtual void adjustEffort(double /*excess*/) {}
};

/// The 1-norm of the detail coefficients of an orthogonal wavelet transform.
std::unique_ptr<Penalty> makeWaveletPenalty(Context& context, const Images& images, ModeOrder order);
inline constexpr double waveletImageCopies = 2;

/// The sum over cells of the 2-norm of the periodic forward differences.
std::unique_ptr<Penalty> makeTotalVariation(Context& context, const Images& images);
constexpr double totalVariationImageCopies(int dims) { return 2 + 2 * dims; }

}  // namespace cunfft
