#include <algorithm>

#include "cunfft/core/error.h"
#include "cunfft/window/window.h"

namespace cunfft {
namespace {

/// The build writes them, with least_squares_table.cpp.
constexpr Window windows[] = {
#include "least_squares_table.inc"
};

}  // namespace

std::shared_ptr<const Window> leastSquaresWindow(int width, double oversampling) {
  const auto* found = std::ranges::find_if(
      windows, [&](const Window& window) { return window.taps.width == width && window.oversampling == oversampling; });
  if (found == std::end(windows)) {
    throw Error(code::internalError, text("no window has the width ", width, " and the oversampling ", oversampling));
  }
  // The table needs no owner.
  return {std::shared_ptr<void>(), found};
}

}  // namespace cunfft
