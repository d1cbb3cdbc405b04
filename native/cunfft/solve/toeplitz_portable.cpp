#include "cunfft/device/rows.h"
#include "cunfft/solve/coils.h"
#include "cunfft/solve/toeplitz.h"

namespace cunfft {
namespace {

Shape differencesOf(const Shape& modes) { return {2 * modes[0] - 1, 2 * modes[1] - 1, 2 * modes[2] - 1}; }

template <class Real>
void fillWithOnes(Device& device, Complex<Real>* values, int64_t count) {
  forEach(device, "ones", count, [=] CUNFFT_PORTABLE(int64_t index) { values[index] = {1, 0}; });
}

/// Returns the largest magnitude before the scaling.
template <class Real>
double keepRealParts(Device& device, GridStrides strides, const Complex<Real>* grid, double scale, Real* spectrum) {
  const auto keep = [=] CUNFFT_PORTABLE(int64_t, int64_t place) {
    const double value = strides.isCell(place) ? grid[place].re : 0;
    spectrum[place] = static_cast<Real>(value * scale);
    return Largest{std::fabs(value)};
  };
  return rowTotals<Largest>(device, "toeplitzSpectrum", 1, strides.vectorPitch, keep)[0].value;
}

template <class Real>
void multiply(Device& device, const Real* spectrum, int64_t length, Complex<Real>* grids, int vectors) {
  forEachInRows(device, "toeplitzProduct", vectors, length, [=] CUNFFT_PORTABLE(int64_t vector, int64_t place) {
    grids[vector * length + place] = grids[vector * length + place] * spectrum[place];
  });
}

/// The entries, in `arithmetic`.
Buffer sumEntries(Device& device, const Plan& plan, int64_t nodes, const void* weights, int64_t count, int sign,
                  Precision arithmetic) {
  const Buffer ones = device.allocate(nodes * complexBytes(plan.arithmetic()));
  withReal(plan.arithmetic(),
           [&]<class Real>(Real) { fillWithOnes(device, ones.template data<Complex<Real>>(), nodes); });
  Buffer entries = device.allocate(count * complexBytes(plan.arithmetic()));
  plan.adjoint(ones.data(), weights, entries.data(), 1, {-sign});
  if (plan.arithmetic() == arithmetic) return entries;
  Buffer converted = device.allocate(count * complexBytes(arithmetic));
  Coils(device, {}, count, arithmetic).combine({{0, 1}, {0, 1}}, entries.data(), plan.arithmetic(), converted.data());
  return converted;
}

}  // namespace

Geometry Toeplitz::geometryFor(const Device& device, const Problem& problem, Precision arithmetic) {
  static const auto noWindow = std::make_shared<const Window>();
  Geometry geometry{problem.dims, problem.modes, {1, 1, 1}, noWindow, arithmetic};
  for (int axis = 0; axis < problem.dims; ++axis) {
    geometry.grid[axis] = device.gridSizes(std::max<int64_t>(2 * problem.modes[axis], 8)).front();
  }
  return geometry;
}

Problem Toeplitz::entriesProblem(Problem problem) {
  problem.modes = differencesOf(problem.modes);
  problem.batch = 1;
  return problem;
}

Toeplitz::Toeplitz(Device& device, Cache& cache, const Geometry& geometry, const Plan& entries, int64_t nodes,
                   const void* weights, Convention convention)
    : device_(device),
      arithmetic_(geometry.arithmetic),
      convention_(convention),
      fourier_(cachedFourier(device, cache, geometry)),
      strides_(device.stridesOf(geometry)) {
  Geometry wide = geometry;
  wide.modes = differencesOf(geometry.modes);
  const Buffer values = sumEntries(device, entries, nodes, weights, volume(wide.modes), convention.sign, arithmetic_);
  const auto wideFourier = cachedFourier(device, cache, wide);
  const Buffer grid = device.allocate(wideFourier->gridBytes(1));
  wideFourier->toGrids(values.data(), grid.data(), 1, {convention.sign});

  spectrum_ = device.allocate(strides_.vectorPitch * realBytes(arithmetic_));
  const double scale = 1 / static_cast<double>(volume(geometry.grid));
  norm_ = withReal(arithmetic_, [&]<class Real>(Real) {
    return keepRealParts(device, strides_, grid.template data<Complex<Real>>(), scale, spectrum_.template data<Real>());
  });
}

void Toeplitz::apply(void* modes, int vectors) const {
  const Buffer grids = device_.allocate(fourier_->gridBytes(vectors));
  fourier_->toGrids(modes, grids.data(), vectors, convention_);
  device_.time(Step::convolution, [&] {
    withReal(arithmetic_, [&]<class Real>(Real) {
      multiply(device_, spectrum_.template data<Real>(), strides_.vectorPitch, grids.template data<Complex<Real>>(),
               vectors);
    });
  });
  fourier_->toModes(grids.data(), modes, vectors, {-convention_.sign, convention_.order});
}

}  // namespace cunfft
