// With D the differences, the x that minimises ½‖x − v‖² + τ Σ|Dx| is v − Dᴴp, for the field p that makes that
// shortest while |p| ≤ τ in every cell. Accelerated projected gradients find p (Beck and Teboulle, 2009), starting from
// the last call's, which is close. The duality gap Σ τ|Dx| − Re⟨p, Dx⟩ bounds the error.
//
// A thread owns one cell. Each pass reads neighbours only from an array that it does not write.

#include "cunfft/device/rows.h"
#include "cunfft/operations/inverse/penalty.h"
#include "cunfft/operations/inverse/solver.h"

namespace cunfft {
namespace {

/// The steps of one call.
constexpr int fewestSteps = 3;
constexpr int mostSteps = 48;
constexpr int64_t cellGrain = 4096;

/// How far it is from a cell to the next and to the one before, on each of the last `Dims` axes.
template <int Dims>
struct Neighbours {
  int64_t next[Dims];
  int64_t previous[Dims];

  /// `row` counts the lines of all images.
  CUNFFT_PORTABLE Neighbours(const Shape& axes, int64_t row, int64_t cell) {
    const int64_t places[maxDims] = {row / axes[1] % axes[0], row % axes[1], cell};
    const int64_t strides[maxDims] = {axes[1] * axes[2], axes[2], 1};
    CUNFFT_UNROLLED
    for (int which = 0; which < Dims; ++which) {
      const int axis = maxDims - Dims + which;
      const int64_t across = (axes[axis] - 1) * strides[axis];
      next[which] = places[axis] + 1 == axes[axis] ? -across : strides[axis];
      previous[which] = places[axis] == 0 ? across : -strides[axis];
    }
  }
};

/// A vector of `Dims` values in each cell. Each component lies like the images.
template <class Real, int Dims>
struct Field {
  Complex<Real>* values;
  int64_t cells;

  CUNFFT_PORTABLE Complex<Real>& operator()(int component, int64_t at) const { return values[component * cells + at]; }
};

struct Variation {
  double total = 0;
  /// Re⟨p, Dx⟩, and Σ|x|, which sizes the rounding in Dx.
  double along = 0;
  double size = 0;
  CUNFFT_PORTABLE Variation merged(Variation other) const {
    return {total + other.total, along + other.along, size + other.size};
  }
};

CUNFFT_PORTABLE inline int64_t linesOf(const Images& images) { return images.axes[0] * images.axes[1]; }

/// x = v − Dᴴp, which may be in place.
template <class Real, int Dims>
void findImages(Context& context, Images images, const Complex<Real>* given, Field<Real, Dims> field,
                Complex<Real>* found) {
  const auto find = [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
    const int64_t at = row * images.axes[2] + cell;
    const Neighbours<Dims> steps(images.axes, row, cell);
    Complex<Real> value = given[at];
    CUNFFT_UNROLLED
    for (int axis = 0; axis < Dims; ++axis) value += field(axis, at) - field(axis, at + steps.previous[axis]);
    found[at] = value;
  };
  forEachInRows(context, "tvImages", images.count * linesOf(images), images.axes[2], find, cellGrain);
}

/// The new field is a step from `from` along Dx, projected. `ahead` lies beyond it by `momentum` times its change.
template <class Real, int Dims>
void stepField(Context& context, Images images, const Complex<Real>* values, const Shrinkage* shrinkages,
               Field<Real, Dims> from, Field<Real, Dims> field, Field<Real, Dims> ahead, Real momentum) {
  const auto step = [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
    // ‖D‖² is at most 4 for each axis.
    constexpr Real stepSize = Real(1) / (4 * Dims);
    const int64_t at = row * images.axes[2] + cell;
    const Neighbours<Dims> steps(images.axes, row, cell);
    const auto threshold = static_cast<Real>(shrinkages[row / linesOf(images)].threshold);
    Complex<Real> moved[Dims];
    Real square = 0;
    CUNFFT_UNROLLED
    for (int axis = 0; axis < Dims; ++axis) {
      moved[axis] = from(axis, at) + (values[at + steps.next[axis]] - values[at]) * stepSize;
      square += moved[axis].squaredModulus();
    }
    const Real size = std::sqrt(square);
    const Real share = size > threshold ? threshold / size : 1;
    CUNFFT_UNROLLED
    for (int axis = 0; axis < Dims; ++axis) {
      const Complex<Real> projected = moved[axis] * share;
      ahead(axis, at) = projected + (projected - field(axis, at)) * momentum;
      field(axis, at) = projected;
    }
  };
  forEachInRows(context, "tvField", images.count * linesOf(images), images.axes[2], step, cellGrain);
}

template <class Real, int Dims>
void measure(Context& context, Images images, const Complex<Real>* values, Field<Real, Dims> field,
             Shrinkage* shrinkages) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
    const int64_t at = row * images.axes[2] + cell;
    const Neighbours<Dims> steps(images.axes, row, cell);
    double square = 0;
    double along = 0;
    CUNFFT_UNROLLED
    for (int axis = 0; axis < Dims; ++axis) {
      const Complex<Real> difference = values[at + steps.next[axis]] - values[at];
      square += dot(difference, difference);
      along += dot(field(axis, at), difference);
    }
    return Variation{std::sqrt(square), along, sizeOf(values[at])};
  };
  const double roundoff = unreachableRoundings * unitRoundoff(images.precision);
  const auto finish = [=] CUNFFT_PORTABLE(int64_t image, Variation variation) {
    Shrinkage& shrinkage = shrinkages[image];
    shrinkage.penalty = variation.total;
    const double beyondRounding = variation.total - roundoff * variation.size;
    shrinkage.gap = std::fmax(0.0, shrinkage.threshold * beyondRounding - variation.along);
  };
  reduceGroupsOfRows<Variation>(context, "tvValue", images.count, linesOf(images), images.axes[2], term, finish);
}

template <class Real, int Dims>
class TotalVariation final : public Penalty {
 public:
  TotalVariation(Context& context, const Images& images)
      : context_(context),
        images_(images),
        trial_(context.allocate(images.bytes())),
        field_(context.allocate(Dims * images.bytes())),
        ahead_(context.allocate(Dims * images.bytes())) {
    context.clear(field_.data(), field_.bytes());
  }

  void shrink(void* images, Shrinkage* shrinkages) override {
    auto* given = static_cast<Complex<Real>*>(images);
    auto* trial = trial_.data<Complex<Real>>();
    const Field<Real, Dims> field{field_.data<Complex<Real>>(), images_.count * images_.cells()};
    const Field<Real, Dims> ahead{ahead_.data<Complex<Real>>(), field.cells};
    for (int step = 0; step < steps_; ++step) {
      context_.checkCanceled();
      const Field<Real, Dims> from = step == 0 ? field : ahead;
      findImages(context_, images_, given, from, trial);
      stepField(context_, images_, trial, shrinkages, from, field, ahead, Real(step) / Real(step + 3));
    }
    findImages(context_, images_, given, field, given);
    measure(context_, images_, given, field, shrinkages);
  }

  void adjustEffort(double excess) override {
    if (excess > 1) steps_ = std::min(mostSteps, steps_ * 3 / 2);
    if (excess < 0.5) steps_ = std::max(fewestSteps, steps_ * 3 / 4);
  }

 private:
  Context& context_;
  Images images_;
  Buffer trial_;
  Buffer field_;
  Buffer ahead_;
  int steps_ = 2 * fewestSteps;
};

}  // namespace

std::unique_ptr<Penalty> makeTotalVariation(Context& context, const Images& images) {
  return withReal(images.precision, [&]<class Real>(Real) -> std::unique_ptr<Penalty> {
    if (images.axes[0] > 1) return std::make_unique<TotalVariation<Real, 3>>(context, images);
    if (images.axes[1] > 1) return std::make_unique<TotalVariation<Real, 2>>(context, images);
    return std::make_unique<TotalVariation<Real, 1>>(context, images);
  });
}

}  // namespace cunfft
