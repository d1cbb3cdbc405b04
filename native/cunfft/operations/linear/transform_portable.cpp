#include "cunfft/core/numbers.h"
#include "cunfft/device/rows.h"
#include "cunfft/operations/linear/transform.h"

namespace cunfft {
namespace {

void numberInOrder(Context& context, int64_t nodes, uint32_t* order) {
  forEach(context, "renumber", nodes, [=] CUNFFT_PORTABLE(int64_t node) { order[node] = static_cast<uint32_t>(node); });
}

template <class Real>
void sortWeights(Context& context, int64_t nodes, const uint32_t* order, const Real* weights, Real* sorted) {
  forEach(context, "sortWeights", nodes, [=] CUNFFT_PORTABLE(int64_t node) { sorted[node] = weights[order[node]]; });
}

/// `weights` may be null.
template <class Real>
double weightedSquares(Context& context, const Complex<Real>* samples, const Real* weights, Range rows,
                       int64_t rowsPerItem, int64_t nodes) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t row, int64_t node) {
    const double square = convertedTo<double>(samples[row * nodes + node]).squaredModulus();
    return Sum{weights ? square * weights[itemOfRow(rows.first + row, rowsPerItem) * nodes + node] : square};
  };
  double total = 0;
  for (const Sum sum : rowTotals<Sum>(context, "weightedSquares", rows.count, nodes, term)) total += sum.value;
  return total;
}

}  // namespace

Transform::Transform(Context& context, const Plan& plan, Convention convention, const void* weights)
    : LinearOperator(context, {volume(plan.problem().modes), plan.arithmetic()},
                     {plan.problem().nodes, plan.arithmetic()}),
      plan_(plan),
      convention_(convention),
      weights_(weights) {}

void Transform::apply(const void* modes, void* samples, Range rows, Input input) const {
  plan_.forward(modes, samples, rows.count, convention_, input, rows.first);
}

void Transform::applyAdjoint(const void* samples, void* modes, Range rows, Input input) const {
  plan_.adjoint(samples, weights_, modes, rows.count, convention_.opposite(), input, rows.first);
}

void Transform::applyNormal(const void* modes, void* result, Range rows) const {
  if (!plan_.gridder() || !plan_.gridder()->order()) return LinearOperator::applyNormal(modes, result, rows);
  const Renumbered& sorted = renumbered();
  Transform(context, sorted.plan, convention_, sorted.weights.data()).LinearOperator::applyNormal(modes, result, rows);
}

double Transform::squaredNorm(const void* samples, Range rows) const {
  return withReal(range.precision, [&]<class Real>(Real) {
    return weightedSquares(context, static_cast<const Complex<Real>*>(samples), static_cast<const Real*>(weights_),
                           rows, plan_.problem().vectorsPerItem(), range.length);
  });
}

const Transform::Renumbered& Transform::renumbered() const {
  if (renumbered_) return *renumbered_;
  Renumbered& sorted = renumbered_.emplace(Renumbered{plan_, context.allocate(range.length * sizeof(uint32_t))});
  const int64_t nodes = range.length;
  const int64_t items = plan_.problem().items;
  numberInOrder(context, nodes, sorted.order.data<uint32_t>());
  if (weights_) sorted.weights = context.allocate(items * nodes * realBytes(range.precision));
  for (int64_t item = 0; item < items; ++item) {
    const Gridder& gridder = *plan_.gridder(item);
    sorted.plan.replaceGridder(item, gridder.withOrder(sorted.order.data<uint32_t>()));
    if (!weights_) continue;
    withReal(range.precision, [&]<class Real>(Real) {
      sortWeights(context, nodes, gridder.order(), static_cast<const Real*>(weights_) + item * nodes,
                  sorted.weights.template data<Real>() + item * nodes);
    });
  }
  return sorted;
}

}  // namespace cunfft
