#include "cunfft/operations/radio/sky.h"

#include <algorithm>
#include <ranges>

#include "cunfft/core/error.h"

namespace cunfft {
namespace {

/// The pixel of an axis that is nearest to the phase centre.
int64_t nearestToZero(const Sky& sky, int axis) {
  const double index = static_cast<double>(sky.pixels[axis] / 2) - sky.center[axis] / sky.pixelSize[axis];
  return std::llround(std::clamp(index, 0.0, static_cast<double>(sky.pixels[axis] - 1)));
}

/// The first of the indices from `first` up to `end` that fails a test which all before it pass.
template <class Test>
int64_t firstToFail(int64_t first, int64_t end, const Test& test) {
  const auto indices = std::views::iota(first, end);
  return first + (std::ranges::partition_point(indices, test) - indices.begin());
}

}  // namespace

SkyExtent extentOf(const Sky& sky) {
  if (sky.bearing(sky.pixels[0] / 2, sky.pixels[1] / 2).gain == 0) {
    throw Error(code::invalidInput,
                text("center: expected a direction on the sky, with l² + m² under 1, got (", sky.center[0], ", ",
                     sky.center[1], ")"),
                "center");
  }
  // In each row, n falls to both sides of one column.
  const int64_t top = nearestToZero(sky, 1);
  SkyExtent extent{.lowest = 0, .highest = -1};
  for (int64_t row = 0; row < sky.pixels[0]; ++row) {
    const auto isOnSky = [&](int64_t column) { return sky.bearing(row, column).gain > 0; };
    const int64_t first = firstToFail(0, top, [&](int64_t column) { return !isOnSky(column); });
    const int64_t end = firstToFail(top, sky.pixels[1], isOnSky);
    extent.pixelsBeyondHorizon += sky.pixels[1] - (end - first);
    if (first == end) continue;
    extent.lowest = std::min({extent.lowest, sky.bearing(row, first).height, sky.bearing(row, end - 1).height});
    extent.highest = std::max(extent.highest, sky.bearing(row, top).height);
  }
  return extent;
}

}  // namespace cunfft
