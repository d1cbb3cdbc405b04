// `NodeView::locate` for a vector of nodes. Cells and tiles are whole numbers in doubles, where they are exact.

#include "cunfft/sort/place_cpu.h"

#include <algorithm>

#include "cunfft/core/simd_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cunfft/sort/place_cpu.cpp"
#include <hwy/foreach_target.h>

#include "cunfft/core/lanes_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace cunfft::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<double>;
using Vector = hn::Vec<Tag>;
constexpr int lanes = lanesOf<Tag>;

/// Within this many cells of zero, a product's rounding error is far less than a cell.
constexpr double farthestCell = 0x1p44;

constexpr Place placeSteps[maxDims] = {{.plane = 1}, {.row = 1}, {.cell = 1}};

template <class Number>
HWY_INLINE Vector all(Number number) {
  return hn::Set(Tag{}, static_cast<double>(number));
}

class Divisor {
 public:
  explicit Divisor(int64_t divisor) : divisor_(all(divisor)), reciprocal_(all(1 / static_cast<double>(divisor))) {}

  /// Returns the quotient and leaves the remainder. The half keeps the product clear of whole numbers.
  HWY_INLINE Vector divide(Vector& number) const {
    const Vector quotient = hn::Floor(hn::Mul(hn::Add(number, all(0.5)), reciprocal_));
    number = hn::NegMulAdd(quotient, divisor_, number);
    return quotient;
  }

 private:
  Vector divisor_;
  Vector reciprocal_;
};

template <class Real>
void readColumn(const NodeView& nodes, int axis, Range range, double* coordinates) {
  const Real* values = static_cast<const Real*>(nodes.values) + range.first * nodes.rowLength + nodes.column[axis];
  for (int64_t node = 0; node < range.count; ++node) coordinates[node] = values[node * nodes.rowLength];
  std::fill(coordinates + range.count, coordinates + roundUp(range.count, lanes), 0);
}

/// Returns false, with the results unusable, if a node lies too far out.
bool locateNearby(const NodeView& nodes, int axis, int64_t cells, int width, Range range, double* firstCells,
                  double* offsets) {
  (nodes.precision == Precision::float32 ? readColumn<float> : readColumn<double>)(nodes, axis, range, offsets);
  const Compensated scale = times(nodes.period[axis].reciprocal(), static_cast<double>(cells));
  const Vector halfSpan = all(0.5 * (width - 1));
  const Divisor period(cells);
  Vector farthest = all(0);
  for (int64_t node = 0; node < range.count; node += lanes) {
    const Vector coordinate = hn::Load(Tag{}, offsets + node);
    // As in `times`, an fma keeps the compiler from fusing this product into a later sum.
    const Vector high = hn::MulAdd(coordinate, all(scale.high), all(0));
    const Vector low = hn::MulAdd(coordinate, all(scale.low), hn::MulSub(coordinate, all(scale.high), high));
    farthest = hn::Max(farthest, hn::Abs(high));
    const Vector first = hn::Round(hn::Sub(high, halfSpan));
    const Vector offset = hn::Add(hn::Sub(high, hn::Add(first, halfSpan)), low);
    const Vector carry = hn::Round(offset);
    Vector cell = hn::Add(first, carry);
    period.divide(cell);
    hn::Store(cell, Tag{}, firstCells + node);
    hn::Store(hn::Sub(offset, carry), Tag{}, offsets + node);
  }
  return hn::AllTrue(Tag{}, hn::Lt(farthest, all(farthestCell)));
}

void locate(const NodeView& nodes, int axis, int64_t cells, int width, Range range, double* firstCells,
            double* offsets) {
  if (HWY_NATIVE_FMA && locateNearby(nodes, axis, cells, width, range, firstCells, offsets)) return;
  for (int64_t node = 0; node < roundUp(range.count, lanes); ++node) {
    const Position position = node < range.count ? nodes.locate(range.first + node, axis, cells, width) : Position{};
    firstCells[node] = static_cast<double>(position.firstCell);
    offsets[node] = position.offset;
  }
}

void place(const NodeView& nodes, const Tiling& tiling, Range range, Placement& placement) {
  HWY_ALIGN double firstCells[maxDims][Placement::capacity];
  const int skipped = maxDims - tiling.dims;
  for (int axis = 0; axis < tiling.dims; ++axis) {
    locate(nodes, axis, tiling.cells[skipped + axis], tiling.width, range, firstCells[axis], placement.offsets[axis]);
  }
  const Divisor tileCells[] = {Divisor(tiling.tileCells[0]), Divisor(tiling.tileCells[1]),
                               Divisor(tiling.tileCells[2])};
  const hn::Rebind<int32_t, Tag> whole;
  for (int64_t node = 0; node < range.count; node += lanes) {
    Vector tile = all(0);
    Vector place = all(0);
    for (int axis = skipped; axis < maxDims; ++axis) {
      Vector cell = hn::Load(Tag{}, firstCells[axis - skipped] + node);
      tile = hn::MulAdd(tile, all(tiling.tiles[axis]), tileCells[axis].divide(cell));
      place = hn::MulAdd(cell, all(std::bit_cast<int32_t>(placeSteps[axis])), place);
    }
    hn::Store(hn::DemoteTo(whole, tile), whole, placement.tiles + node);
    hn::Store(hn::DemoteTo(whole, place), whole, placement.places + node);
  }
}

}  // namespace
}  // namespace cunfft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cunfft {

HWY_EXPORT(place);

void placeNodes(const NodeView& nodes, const Tiling& tiling, Range range, Placement& placement) {
  HWY_DYNAMIC_DISPATCH(place)(nodes, tiling, range, placement);
}

}  // namespace cunfft
#endif
