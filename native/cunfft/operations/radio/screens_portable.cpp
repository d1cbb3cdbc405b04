#include "cunfft/device/rows.h"
#include "cunfft/operations/radio/phasor.h"
#include "cunfft/operations/radio/screens.h"

namespace cunfft {
namespace {

/// A square root and a roll-off for each index are worth a CPU thread sooner than a product is.
constexpr int64_t rollOffGrain = 2048;

/// An axis of a table in which pixels that mirror each other about the phase centre share an entry.
struct FoldedAxis {
  FoldedAxis(const Sky& sky, int axis)
      : fold(sky.center[axis] == 0 ? sky.pixels[axis] / 2 : 0), entries(fold > 0 ? fold + 1 : sky.pixels[axis]) {}

  CUNFFT_PORTABLE int64_t entryOf(int64_t pixel) const { return pixel < fold ? fold - pixel : pixel - fold; }
  /// It may lie one past the image's last pixel, and then mirrors the first.
  CUNFFT_PORTABLE int64_t pixelOf(int64_t entry) const { return fold + entry; }

  int64_t fold;
  int64_t entries;
};

struct FoldedSky {
  explicit FoldedSky(const Sky& sky) : rows(sky, 0), columns(sky, 1) {}

  int64_t entries() const { return rows.entries * columns.entries; }
  CUNFFT_PORTABLE int64_t entryOf(int64_t row, int64_t column) const {
    return rows.entryOf(row) * columns.entries + columns.entryOf(column);
  }

  FoldedAxis rows;
  FoldedAxis columns;
};

template <class Real>
void tabulate(Context& context, Sky sky, WAxis axis, RollOff rollOff, double* heights, Real* corrections) {
  const FoldedSky folded(sky);
  const auto fill = [=] CUNFFT_PORTABLE(int64_t row, int64_t column) {
    const Bearing bearing = sky.bearing(folded.rows.pixelOf(row), folded.columns.pixelOf(column));
    const double height = bearing.gain > 0 ? bearing.height - axis.middleHeight : 0;
    heights[row * folded.columns.entries + column] = height;
    corrections[row * folded.columns.entries + column] =
        static_cast<Real>(bearing.gain * rollOff(height * axis.spacing));
  };
  forEachInRows(context, "skyTables", folded.rows.entries, folded.columns.entries, fill, rollOffGrain);
}

template <class Real>
void makeScreen(Context& context, const Sky& sky, double w, const double* heights, Real* screen) {
  forEachInRows(context, "screen", 1, FoldedSky(sky).entries(), [=] CUNFFT_PORTABLE(int64_t, int64_t entry) {
    const Complex<Real> phasor = quickPhasor<Real>(-w * heights[entry]);
    screen[2 * entry] = phasor.re;
    screen[2 * entry + 1] = phasor.im;
  });
}

/// Calls `body(pixel, entry)`.
template <class Body>
void forEachPixel(Context& context, const char* name, const Sky& sky, Body body) {
  const FoldedSky folded(sky);
  const int64_t columns = sky.pixels[1];
  forEachInRows(context, name, sky.pixels[0], columns, [=] CUNFFT_PORTABLE(int64_t row, int64_t column) {
    body(row * columns + column, folded.entryOf(row, column));
  });
}

template <class Real>
void addScreened(Context& context, const Sky& sky, const Complex<Real>* screen, const Complex<Real>* modes,
                 Real* image) {
  forEachPixel(context, "addPlane", sky, [=] CUNFFT_PORTABLE(int64_t pixel, int64_t entry) {
    image[pixel] += (modes[pixel] * screen[entry]).re;
  });
}

template <class Real>
void copyScreened(Context& context, const Sky& sky, const Complex<Real>* screen, const Real* image,
                  Complex<Real>* modes) {
  forEachPixel(context, "makePlane", sky, [=] CUNFFT_PORTABLE(int64_t pixel, int64_t entry) {
    modes[pixel] = screen[entry].conjugate() * image[pixel];
  });
}

template <class Real>
void multiplyPixels(Context& context, const Sky& sky, const Real* factors, Real* image) {
  forEachPixel(context, "correctImage", sky,
               [=] CUNFFT_PORTABLE(int64_t pixel, int64_t entry) { image[pixel] *= factors[entry]; });
}

}  // namespace

Screens::Screens(Context& context, const Sky& sky, const StackDesign& design)
    : context_(context), sky_(sky), axis_(design.axis), arithmetic_(design.arithmetic()) {
  const int64_t entries = FoldedSky(sky).entries();
  heights_ = context.allocate(entries * sizeof(double));
  corrections_ = context.allocate(entries * realBytes(arithmetic_));
  screen_ = context.allocate(entries * complexBytes(arithmetic_));
  const RollOff rollOff = design.wWindow ? design.wWindow->rollOff : RollOff{};
  context.time(Step::rollOff, [&] {
    withReal(arithmetic_, [&]<class Real>(Real) {
      tabulate(context, sky, axis_, rollOff, heights_.data<double>(), corrections_.template data<Real>());
    });
  });
}

double Screens::bytesFor(const Sky& sky, Precision arithmetic) {
  return static_cast<double>(FoldedSky(sky).entries()) *
         static_cast<double>(sizeof(double) + 3 * realBytes(arithmetic));
}

void Screens::addPlane(int64_t plane, const void* modes, void* image) const {
  context_.time(Step::rollOff, [&] {
    withReal(arithmetic_, [&]<class Real>(Real) {
      makeScreen(context_, sky_, axis_.wOf(plane), heights_.data<double>(), screen_.template data<Real>());
      addScreened(context_, sky_, screen_.template data<Complex<Real>>(), static_cast<const Complex<Real>*>(modes),
                  static_cast<Real*>(image));
    });
  });
}

void Screens::makePlane(int64_t plane, const void* image, void* modes) const {
  context_.time(Step::rollOff, [&] {
    withReal(arithmetic_, [&]<class Real>(Real) {
      makeScreen(context_, sky_, axis_.wOf(plane), heights_.data<double>(), screen_.template data<Real>());
      copyScreened(context_, sky_, screen_.template data<Complex<Real>>(), static_cast<const Real*>(image),
                   static_cast<Complex<Real>*>(modes));
    });
  });
}

void Screens::correct(void* image) const {
  context_.time(Step::rollOff, [&] {
    withReal(arithmetic_, [&]<class Real>(Real) {
      multiplyPixels(context_, sky_, corrections_.template data<Real>(), static_cast<Real*>(image));
    });
  });
}

}  // namespace cunfft
