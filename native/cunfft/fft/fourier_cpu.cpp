#include "cunfft/fft/fourier_cpu.h"

#include <fftw3.h>

#include <mutex>

#include "cunfft/device/for_each.h"
#include "cunfft/window/roll_off.h"

namespace cunfft {
namespace {

std::mutex plannerMutex;

template <class Real>
class CpuFourier final : public Fourier {
 public:
  CpuFourier(Device& device, const Geometry& geometry) : device_(device), geometry_(geometry) {
    for (int axis = 0; axis < geometry.dims; ++axis) rollOffs_[axis] = rollOffTable(device, geometry, axis);
  }

  size_t gridBytes(int vectors) const override { return vectors * volume(geometry_.grid) * sizeof(Value); }
  size_t bytes() const override { return rollOffs_[0].bytes() + rollOffs_[1].bytes() + rollOffs_[2].bytes(); }

  void toModes(void* grids, void* modes, int vectors, Convention convention) override {
    device_.time(Step::fft, [&] { transform(static_cast<Value*>(grids), vectors, convention.sign); });
    device_.time(Step::rollOff, [&] {
      eachMode(vectors, convention.order, [&](int64_t mode, int64_t cell, Real factor) {
        static_cast<Value*>(modes)[mode] = static_cast<Value*>(grids)[cell] * factor;
      });
    });
  }

  void toGrids(const void* modes, void* grids, int vectors, Convention convention) override {
    device_.time(Step::rollOff, [&] {
      device_.clear(grids, gridBytes(vectors));
      eachMode(vectors, convention.order, [&](int64_t mode, int64_t cell, Real factor) {
        static_cast<Value*>(grids)[cell] = static_cast<const Value*>(modes)[mode] * factor;
      });
    });
    device_.time(Step::fft, [&] { transform(static_cast<Value*>(grids), vectors, convention.sign); });
  }

 private:
  using Value = Complex<Real>;

  template <class Visit>
  void eachMode(int vectors, ModeOrder order, const Visit& visit) {
    forEach(device_, "rollOff", vectors * volume(geometry_.modes), [&](int64_t mode) {
      int64_t rest = mode;
      int64_t cell = 0;
      int64_t stride = 1;
      Real factor = 1;
      for (int axis = geometry_.dims - 1; axis >= 0; --axis) {
        const int64_t k = frequencyAt(rest % geometry_.modes[axis], geometry_.modes[axis], order);
        rest /= geometry_.modes[axis];
        cell += stride * (k < 0 ? k + geometry_.grid[axis] : k);
        stride *= geometry_.grid[axis];
        factor *= rollOffs_[axis].template data<Real>()[std::abs(k)];
      }
      visit(mode, rest * stride + cell, factor);
    });
  }

  void transform(Value* grids, int vectors, int sign) {
    fftw_iodim64 axes[maxDims];
    int64_t stride = 1;
    for (int axis = geometry_.dims - 1; axis >= 0; stride *= geometry_.grid[axis--]) {
      axes[axis] = {geometry_.grid[axis], stride, stride};
    }
    const fftw_iodim64 batch = {vectors, stride, stride};
    const std::lock_guard lock(plannerMutex);
    if constexpr (std::is_same_v<Real, float>) {
      auto* data = reinterpret_cast<fftwf_complex*>(grids);
      const auto plan = fftwf_plan_guru64_dft(geometry_.dims, axes, 1, &batch, data, data, sign, FFTW_ESTIMATE);
      fftwf_execute(plan);
      fftwf_destroy_plan(plan);
    } else {
      auto* data = reinterpret_cast<fftw_complex*>(grids);
      const auto plan = fftw_plan_guru64_dft(geometry_.dims, axes, 1, &batch, data, data, sign, FFTW_ESTIMATE);
      fftw_execute(plan);
      fftw_destroy_plan(plan);
    }
  }

  Device& device_;
  Geometry geometry_;
  std::array<Buffer, maxDims> rollOffs_;
};

}  // namespace

std::unique_ptr<Fourier> makeCpuFourier(Device& device, const Geometry& geometry) {
  return withReal(geometry.arithmetic, [&]<class Real>(Real) -> std::unique_ptr<Fourier> {
    return std::make_unique<CpuFourier<Real>>(device, geometry);
  });
}

}  // namespace cunfft
