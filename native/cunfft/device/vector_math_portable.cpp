#include "cunfft/device/for_each.h"
#include "cunfft/device/vector_math.h"

namespace cunfft {
namespace {

template <class Value>
void add(Device& device, Value* total, const Value* part, int64_t count) {
  forEach(device, "add", count, [=] CUNFFT_PORTABLE(int64_t index) { total[index] += part[index]; });
}

}  // namespace

void addTo(Device& device, void* total, const void* part, int64_t count, Precision precision) {
  withReal(precision, [&]<class Real>(Real) {
    add(device, static_cast<Complex<Real>*>(total), static_cast<const Complex<Real>*>(part), count);
  });
}

}  // namespace cunfft
