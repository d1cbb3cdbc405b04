#include "cunfft/fft/roll_off.h"

#include "cunfft/device/for_each.h"

namespace cunfft {
namespace {

template <class Real>
void tabulate(Context& context, RollOff rollOff, double cells, int64_t count, Real* table) {
  forEach(context, "rollOffTable", count,
          [=] CUNFFT_PORTABLE(int64_t k) { table[k] = static_cast<Real>(rollOff(static_cast<double>(k) / cells)); });
}

}  // namespace

Buffer rollOffTable(Context& context, const Geometry& geometry, int axis) {
  const int64_t count = geometry.modes[axis] / 2 + 1;
  Buffer table = context.allocate(count * realBytes(geometry.arithmetic));
  withReal(geometry.arithmetic, [&]<class Real>(Real) {
    tabulate(context, geometry.window->rollOff, static_cast<double>(geometry.grid[axis]), count, table.data<Real>());
  });
  return table;
}

}  // namespace cunfft
