#include "cunfft/device/for_each.h"
#include "cunfft/operations/linear/transform.h"

namespace cunfft {
namespace {

/// `weights` may be null.
template <class Real>
void renumber(Context& context, int64_t nodes, const uint32_t* order, const Real* weights, uint32_t* sortedOrder,
              Real* sortedWeights) {
  forEach(context, "renumber", nodes, [=] CUNFFT_PORTABLE(int64_t node) {
    sortedOrder[node] = static_cast<uint32_t>(node);
    if (weights) sortedWeights[node] = weights[order[node]];
  });
}

}  // namespace

Transform::Transform(Context& context, const Plan& plan, Convention convention, const void* weights)
    : LinearOperator(context, {volume(plan.problem().modes), plan.arithmetic()},
                     {plan.problem().nodes, plan.arithmetic()}),
      plan_(plan),
      convention_(convention),
      weights_(weights) {}

void Transform::apply(const void* modes, void* samples, int64_t rows, Input input) const {
  plan_.forward(modes, samples, rows, convention_, input);
}

void Transform::applyAdjoint(const void* samples, void* modes, int64_t rows, Input input) const {
  plan_.adjoint(samples, weights_, modes, rows, convention_.opposite(), input);
}

void Transform::applyNormal(const void* modes, void* result, int64_t rows) const {
  if (!plan_.gridder() || !plan_.gridder()->order()) return LinearOperator::applyNormal(modes, result, rows);
  const Renumbered& sorted = renumbered();
  Transform(context, sorted.plan, convention_, sorted.weights.data()).LinearOperator::applyNormal(modes, result, rows);
}

const Transform::Renumbered& Transform::renumbered() const {
  if (renumbered_) return *renumbered_;
  Renumbered& sorted = renumbered_.emplace(Renumbered{plan_, context.allocate(range.length * sizeof(uint32_t))});
  if (weights_) sorted.weights = context.allocate(range.length * realBytes(range.precision));
  withReal(range.precision, [&]<class Real>(Real) {
    renumber(context, range.length, plan_.gridder()->order(), static_cast<const Real*>(weights_),
             sorted.order.template data<uint32_t>(), sorted.weights.template data<Real>());
  });
  sorted.plan.replaceGridder(plan_.gridder()->withOrder(sorted.order.data<uint32_t>()));
  return sorted;
}

}  // namespace cunfft
