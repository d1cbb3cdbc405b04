#pragma once

// What the solvers of `inverse` have in common.

#include "cunfft/core/error.h"
#include "cunfft/operations/linear/linear_operator.h"

namespace cunfft {

/// ½ xᴴ(N + λI)x − Re bᴴx, for each row b of `rightSides`. Its minimum solves (N + λI) x = b. Each row is a system.
struct Quadratic {
  const NormalOperator& normal;
  double regularization;
  /// The solver overwrites these two.
  Buffer rightSides;
  /// Empty to start from zero.
  Buffer initial;

  int64_t systems() const { return static_cast<int64_t>(rightSides.bytes() / normal.domain.bytes(1)); }
  /// The relative error of one rounding, in the operator or in its vectors.
  double roundoff() const { return std::max(normal.roundoff(), unitRoundoff(normal.domain.precision)); }
};

struct StoppingRule {
  int64_t steps;
  double residual;
  /// The relative residual down to which rounding is known to play no part.
  double trustedResidual;
  /// Whether to throw NeedsDouble if a system stops in single precision, and is too ill-conditioned for that.
  bool widens;
};

/// Rounding leaves a part of b, of about this many roundings, that a singular N cannot reach. Steps that chase it blow
/// the solution up.
inline constexpr double unreachableRoundings = 8;

/// The state of all systems, which is all that the host reads of a step.
struct Summary {
  /// The largest, and the sum.
  double residual = 0;
  double objective = 0;
  bool running = false;
  bool outOfRange = false;

  CUNFFT_PORTABLE Summary merged(Summary other) const {
    return {other.residual > residual ? other.residual : residual, objective + other.objective,
            running || other.running, outOfRange || other.outOfRange};
  }

  /// Throws NeedsDouble in single precision, and result_overflow in double.
  void checkRange(Precision precision) const {
    if (!outOfRange) return;
    if (precision == Precision::float32) throw NeedsDouble{};
    throw Error(code::resultOverflow,
                "precision: the normal equations are too large for double precision; scale the inputs", "precision");
  }
};

struct Solutions {
  Buffer values;
  /// At the start, and after each step.
  std::vector<Summary> history;
};

using AfterStep = std::function<void(int64_t done)>;

/// Whether values of this size leave room for the products of a step.
template <class Real>
CUNFFT_PORTABLE bool isInRange(double scale) {
  constexpr double floatScale = 1e18;
  if (sizeof(Real) == 8) return scale < 1e300;
  return scale == 0 || (scale > 1 / floatScale && scale < floatScale);
}

/// Within a factor of two of the modulus, and safe from overflow.
template <class Real>
CUNFFT_PORTABLE double sizeOf(Complex<Real> value) {
  return std::fabs(static_cast<double>(value.re)) / 2 + std::fabs(static_cast<double>(value.im)) / 2;
}

/// Re conj(left) · right, in double.
template <class Real>
CUNFFT_PORTABLE double dot(Complex<Real> left, Complex<Real> right) {
  return static_cast<double>(left.re) * right.re + static_cast<double>(left.im) * right.im;
}

/// In double, since the reciprocal of a scale may lie outside a float's range.
template <class Real>
CUNFFT_PORTABLE Complex<Real> dividedBy(Complex<Real> value, double scale) {
  if (scale == 0) return value;
  return {static_cast<Real>(value.re / scale), static_cast<Real>(value.im / scale)};
}

}  // namespace cunfft
