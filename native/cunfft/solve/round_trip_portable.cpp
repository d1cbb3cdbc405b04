#include "cunfft/device/for_each.h"
#include "cunfft/solve/round_trip.h"

namespace cunfft {
namespace {

/// `weights` may be null.
template <class Real>
void renumber(Device& device, int64_t nodes, const uint32_t* order, const Real* weights, uint32_t* sortedOrder,
              Real* sortedWeights) {
  forEach(device, "renumber", nodes, [=] CUNFFT_PORTABLE(int64_t node) {
    sortedOrder[node] = static_cast<uint32_t>(node);
    if (weights) sortedWeights[node] = weights[order[node]];
  });
}

}  // namespace

RoundTrip::RoundTrip(Device& device, const Plan& plan, int64_t nodes, const void* weights, Convention convention)
    : device_(device), plan_(plan), nodes_(nodes), weights_(weights), convention_(convention) {
  const uint32_t* order = plan.gridder() ? plan.gridder()->order() : nullptr;
  if (order == nullptr) return;
  sortedOrder_ = device.allocate(nodes * sizeof(uint32_t));
  if (weights) sortedWeights_ = device.allocate(nodes * realBytes(plan.arithmetic()));
  withReal(plan.arithmetic(), [&]<class Real>(Real) {
    renumber(device, nodes, order, static_cast<const Real*>(weights), sortedOrder_.template data<uint32_t>(),
             sortedWeights_.template data<Real>());
  });
  plan_.replaceGridder(plan.gridder()->withOrder(sortedOrder_.data<uint32_t>()));
  weights_ = sortedWeights_.data();
}

void RoundTrip::apply(void* modes, int64_t vectors) const {
  const Buffer samples = device_.allocate(vectors * nodes_ * complexBytes(plan_.arithmetic()));
  plan_.forward(modes, samples.data(), vectors, convention_);
  plan_.adjoint(samples.data(), weights_, modes, vectors, {-convention_.sign, convention_.order});
}

}  // namespace cunfft
