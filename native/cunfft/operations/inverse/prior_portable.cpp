#include "cunfft/device/rows.h"
#include "cunfft/operations/inverse/prior.h"
#include "cunfft/operations/inverse/solver.h"

namespace cunfft {
namespace {

template <class Real>
double addScaled(Context& context, int64_t count, const Complex<Real>* prior, double factor, Complex<Real>* total) {
  const auto add = [=] CUNFFT_PORTABLE(int64_t, int64_t at) {
    total[at] += {static_cast<Real>(factor * prior[at].re), static_cast<Real>(factor * prior[at].im)};
    return Sum{dot(prior[at], prior[at])};
  };
  return factor * rowTotals<Sum>(context, "addPrior", 1, count, add)[0].value;
}

}  // namespace

double addPrior(Context& context, Space space, const Buffer& prior, double regularization, const Buffer& rightSides) {
  const auto count = static_cast<int64_t>(prior.bytes() / complexBytes(space.precision));
  return withReal(space.precision, [&]<class Real>(Real) {
    return addScaled(context, count, prior.data<const Complex<Real>>(), regularization,
                     rightSides.data<Complex<Real>>());
  });
}

}  // namespace cunfft
