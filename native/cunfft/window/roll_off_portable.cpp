#include "cunfft/window/roll_off.h"

#include "cunfft/device/for_each.h"

namespace cunfft {
namespace {

template <class Real>
void tabulate(Device& device, RollOff rollOff, double cells, int64_t count, Real* table) {
  forEach(device, "rollOffTable", count,
          [=] CUNFFT_PORTABLE(int64_t k) { table[k] = static_cast<Real>(rollOff(static_cast<double>(k) / cells)); });
}

}  // namespace

Buffer rollOffTable(Device& device, const Geometry& geometry, int axis) {
  const int64_t count = geometry.modes[axis] / 2 + 1;
  Buffer table = device.allocate(count * realBytes(geometry.arithmetic));
  withReal(geometry.arithmetic, [&]<class Real>(Real) {
    tabulate(device, geometry.window->rollOff, static_cast<double>(geometry.grid[axis]), count, table.data<Real>());
  });
  return table;
}

}  // namespace cunfft
