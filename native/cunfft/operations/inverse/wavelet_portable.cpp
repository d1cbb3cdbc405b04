// Soft thresholding in the basis of Daubechies' periodic wavelet of eight taps (db4). The basis is orthogonal, so this
// gives the exact minimum.
//
// A level splits each axis that is long enough into [low half | high half]. On an odd axis the last value stays where
// it is. The box that is low on every split axis is copied out, and is the next level's image. A thread owns a pair of
// outputs, and a pass reads one buffer and writes another.

#include "cunfft/device/rows.h"
#include "cunfft/operations/inverse/penalty.h"

namespace cunfft {
namespace {

constexpr int tapCount = 8;
/// Pair i covers the cells from 2i − lead on.
constexpr int lead = tapCount / 2 - 1;
/// A shorter axis would leave halves that one wavelet wraps all the way around.
constexpr int64_t shortestSplit = 2 * (tapCount - 1);

template <class Real>
CUNFFT_PORTABLE constexpr Real lowTap(int tap) {
  constexpr double taps[tapCount] = {0.2303778133088965,    0.7148465705529157,   0.6308807679298589,
                                     -0.027983769416859854, -0.18703481171909309, 0.030841381835560764,
                                     0.0328830116668852,    -0.010597401785069032};
  return static_cast<Real>(taps[tap]);
}

template <class Real>
CUNFFT_PORTABLE constexpr Real highTap(int tap) {
  return (tap % 2 == 0 ? 1 : -1) * lowTap<Real>(tapCount - 1 - tap);
}

/// For an index within one period of [0, period).
CUNFFT_PORTABLE inline int64_t wrapped(int64_t index, int64_t period) {
  return index < 0 ? index + period : index >= period ? index - period : index;
}

/// All images seen along one axis: `outer` blocks of `length` slices of `inner` cells.
struct Lines {
  int64_t outer;
  int64_t length;
  int64_t inner;

  Lines(int64_t images, const Shape& axes, int axis) : outer(images), length(axes[axis]), inner(1) {
    for (int other = 0; other < maxDims; ++other) {
      if (other != axis) (other < axis ? outer : inner) *= axes[other];
    }
  }

  CUNFFT_PORTABLE int64_t pairs() const { return length / 2; }
};

/// Makes one pair of outputs of the line that starts at `start`. The first also copies an odd line's last value.
template <class Real, bool Splits>
struct PairMaker {
  Lines lines;
  const Complex<Real>* source;
  Complex<Real>* target;

  CUNFFT_PORTABLE void operator()(int64_t start, int64_t pair) const {
    const int64_t pairs = lines.pairs();
    const auto at = [&](int64_t place) { return start + place * lines.inner; };
    Complex<Real> first{0, 0};
    Complex<Real> second{0, 0};
    if constexpr (Splits) {
      CUNFFT_UNROLLED
      for (int tap = 0; tap < tapCount; ++tap) {
        const Complex<Real> value = source[at(wrapped(2 * pair + tap - lead, 2 * pairs))];
        first += value * lowTap<Real>(tap);
        second += value * highTap<Real>(tap);
      }
    } else {
      // Cell 2·pair is under the odd taps of some pairs, and the next cell under the even taps of others.
      CUNFFT_UNROLLED
      for (int tap = 0; tap < tapCount; ++tap) {
        const int64_t from = wrapped(pair + (lead + 1) / 2 - (tap + 1) / 2, pairs);
        (tap % 2 == 1 ? first : second) +=
            source[at(from)] * lowTap<Real>(tap) + source[at(pairs + from)] * highTap<Real>(tap);
      }
    }
    target[at(Splits ? pair : 2 * pair)] = first;
    target[at(Splits ? pairs + pair : 2 * pair + 1)] = second;
    if (pair == 0 && lines.length % 2 == 1) target[at(2 * pairs)] = source[at(2 * pairs)];
  }
};

/// Neighbouring threads take neighbouring cells: pairs along the last axis, and lines along the others.
template <class Maker>
void makePairs(Context& context, Maker make) {
  constexpr int64_t grain = 4096;
  const Lines lines = make.lines;
  if (lines.inner == 1) {
    const auto along = [=] CUNFFT_PORTABLE(int64_t line, int64_t pair) { make(line * lines.length, pair); };
    return forEachInRows(context, "wavelet", lines.outer, lines.pairs(), along, grain);
  }
  const auto across = [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
    make(row / lines.pairs() * lines.length * lines.inner + cell, row % lines.pairs());
  };
  forEachInRows(context, "wavelet", lines.outer * lines.pairs(), lines.inner, across, grain);
}

/// One level's image, and the box in its corner that goes on to the next.
struct Level {
  Shape axes;
  Shape low;
  /// Where the high half ends.
  Shape paired;

  explicit Level(const Shape& axes) : axes(axes), low(axes), paired(axes) {
    for (int axis = 0; axis < maxDims; ++axis) {
      low[axis] = splits(axis) ? axes[axis] / 2 : axes[axis];
      paired[axis] = splits(axis) ? 2 * low[axis] : axes[axis];
    }
  }

  bool splits(int axis) const { return axes[axis] >= shortestSplit; }
  CUNFFT_PORTABLE bool isHigh(int axis, int64_t place) const { return place >= low[axis] && place < paired[axis]; }
};

/// Shrinks the details, and adds their 1-norm to each image's penalty.
template <class Real>
void shrinkDetails(Context& context, int64_t images, Level level, Complex<Real>* values, Shrinkage* shrinkages) {
  const int64_t lines = level.axes[0] * level.axes[1];
  const auto shrink = [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
    const int64_t line = row % lines;
    const bool isDetail =
        level.isHigh(0, line / level.axes[1]) | level.isHigh(1, line % level.axes[1]) | level.isHigh(2, cell);
    if (!isDetail) return Sum{};
    Complex<Real>& value = values[row * level.axes[2] + cell];
    const Real size = std::sqrt(value.squaredModulus());
    const Real left = size - static_cast<Real>(shrinkages[row / lines].threshold);
    value = value * (left > 0 ? left / size : 0);
    return Sum{left > 0 ? left : 0};
  };
  reduceGroupsOfRows<Sum>(context, "shrink", images, lines, level.axes[2], shrink,
                          [=] CUNFFT_PORTABLE(int64_t image, Sum norm) { shrinkages[image].penalty += norm.value; });
}

/// Copies between the level's low box and an image of that size.
template <class Real>
void copyBox(Context& context, int64_t images, Level level, Complex<Real>* whole, Complex<Real>* box, bool outwards) {
  const Shape low = level.low;
  forEachInRows(context, "waveletBox", images * low[0] * low[1], low[2],
                [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
                  const int64_t plane = row / low[1];
                  const int64_t line = (plane / low[0] * level.axes[0] + plane % low[0]) * level.axes[1] + row % low[1];
                  Complex<Real>& inWhole = whole[line * level.axes[2] + cell];
                  Complex<Real>& inBox = box[row * low[2] + cell];
                  (outwards ? inBox : inWhole) = outwards ? inWhole : inBox;
                });
}

template <class Real>
void reorder(Context& context, Images images, ModeOrder from, const Complex<Real>* source, Complex<Real>* target) {
  const Shape axes = images.axes;
  const ModeOrder to = from == ModeOrder::fft ? ModeOrder::centered : ModeOrder::fft;
  const auto move = [=] CUNFFT_PORTABLE(int64_t row, int64_t cell) {
    const auto moved = [&](int axis, int64_t index) {
      return indexOfFrequency(frequencyAt(index, axes[axis], from), axes[axis], to);
    };
    const int64_t plane = row / axes[1];
    const int64_t line = (plane - plane % axes[0] + moved(0, plane % axes[0])) * axes[1] + moved(1, row % axes[1]);
    target[line * axes[2] + moved(2, cell)] = source[row * axes[2] + cell];
  };
  forEachInRows(context, "reorder", images.count * axes[0] * axes[1], axes[2], move);
}

void clearPenalties(Context& context, int64_t images, Shrinkage* shrinkages) {
  forEach(context, "clearPenalties", images, [=] CUNFFT_PORTABLE(int64_t image) { shrinkages[image].penalty = 0; });
}

template <class Real>
class WaveletPenalty final : public Penalty {
 public:
  WaveletPenalty(Context& context, const Images& images, ModeOrder order)
      : context_(context),
        images_(images),
        order_(order),
        spare_(context.allocate(images.bytes())),
        boxes_(context.allocate(images.bytes())) {}

  void shrink(void* images, Shrinkage* shrinkages) override {
    clearPenalties(context_, images_.count, shrinkages);
    auto* values = static_cast<Value*>(images);
    auto* spare = spare_.data<Value>();
    if (order_ == ModeOrder::centered)
      return shrinkLevel(Level(images_.axes), values, spare, boxes_.data<Value>(), shrinkages);
    reorder(context_, images_, ModeOrder::fft, values, spare);
    shrinkLevel(Level(images_.axes), spare, values, boxes_.data<Value>(), shrinkages);
    reorder(context_, images_, ModeOrder::centered, spare, values);
  }

 private:
  using Value = Complex<Real>;

  /// Each level's box is at most half its image, so `boxes` holds those of all levels one after another.
  void shrinkLevel(const Level& level, Value* values, Value* spare, Value* boxes, Shrinkage* shrinkages) const {
    if (level.low == level.axes) return;
    for (int axis = 0; axis < maxDims; ++axis) filter<true>(level, axis, values, spare);
    shrinkDetails(context_, images_.count, level, values, shrinkages);
    copyBox(context_, images_.count, level, values, boxes, true);
    shrinkLevel(Level(level.low), boxes, spare, boxes + images_.count * volume(level.low), shrinkages);
    copyBox(context_, images_.count, level, values, boxes, false);
    for (int axis = 0; axis < maxDims; ++axis) filter<false>(level, axis, values, spare);
  }

  /// The two buffers change places. A level does so an even number of times.
  template <bool Splits>
  void filter(const Level& level, int axis, Value*& values, Value*& spare) const {
    if (!level.splits(axis)) return;
    makePairs(context_, PairMaker<Real, Splits>{Lines(images_.count, level.axes, axis), values, spare});
    std::swap(values, spare);
  }

  Context& context_;
  Images images_;
  ModeOrder order_;
  Buffer spare_;
  Buffer boxes_;
};

}  // namespace

std::unique_ptr<Penalty> makeWaveletPenalty(Context& context, const Images& images, ModeOrder order) {
  return withReal(images.precision, [&]<class Real>(Real) -> std::unique_ptr<Penalty> {
    return std::make_unique<WaveletPenalty<Real>>(context, images, order);
  });
}

}  // namespace cunfft
