#include "cunfft/fft/line_fft_cpu.h"

#include <fftw3.h>

#include <map>
#include <mutex>

#include "cunfft/core/error.h"
#include "cunfft/grid/layout_cpu.h"

namespace cunfft {
namespace {

template <class Real>
struct Fftw;

template <>
struct Fftw<float> {
  using Plan = fftwf_plan;
  using Value = fftwf_complex;
  static constexpr auto plan = fftwf_plan_guru64_dft;
  static constexpr auto execute = fftwf_execute_dft;
  static constexpr auto destroy = fftwf_destroy_plan;
};

template <>
struct Fftw<double> {
  using Plan = fftw_plan;
  using Value = fftw_complex;
  static constexpr auto plan = fftw_plan_guru64_dft;
  static constexpr auto execute = fftw_execute_dft;
  static constexpr auto destroy = fftw_destroy_plan;
};

/// FFTW makes and destroys plans on one thread at a time.
std::recursive_mutex plannerMutex;

/// Plans up to this length last as long as the process. Grids use a few dozen such lengths.
constexpr int64_t longestKept = 4096;
constexpr int64_t longestShort = 256;

}  // namespace

template <class Real>
class LineFft<Real>::Plans {
 public:
  using Value = typename Fftw<Real>::Value;

  explicit Plans(int64_t length) : negative_(make(length, -1)), positive_(make(length, 1)) {}

  auto withSign(int sign) const { return (sign < 0 ? negative_ : positive_).get(); }

 private:
  using Plan = typename Fftw<Real>::Plan;
  struct Destroy {
    void operator()(Plan plan) const {
      const std::lock_guard lock(plannerMutex);
      Fftw<Real>::destroy(plan);
    }
  };
  using Owner = std::unique_ptr<std::remove_pointer_t<Plan>, Destroy>;

  // Estimated plans cost microseconds, and do not depend on the machine's load as measured ones do. Making one does
  // not touch the arrays, which only stand for their alignment.
  static Owner make(int64_t length, int sign) {
    alignas(64) Value source[1];
    alignas(64) Value target[1];
    const fftw_iodim64 axis = {length, 1, 1};
    Owner plan(Fftw<Real>::plan(1, &axis, 0, nullptr, source, target, sign, FFTW_ESTIMATE | FFTW_PRESERVE_INPUT));
    if (!plan) throw Error(code::internalError, text("FFTW has no plan for ", length, " points"));
    return plan;
  }

  Owner negative_;
  Owner positive_;
};

template <class Real>
LineFft<Real>::LineFft(int64_t length) {
  static std::map<int64_t, std::shared_ptr<const Plans>> kept;
  const std::lock_guard lock(plannerMutex);
  plans_ = kept.contains(length) ? kept[length] : std::make_shared<const Plans>(length);
  if (length <= longestKept) kept[length] = plans_;
}

template <class Real>
void LineFft<Real>::operator()(const Complex<Real>* source, Complex<Real>* target, int sign) const {
  using Value = typename Plans::Value;
  Fftw<Real>::execute(plans_->withSign(sign), reinterpret_cast<Value*>(const_cast<Complex<Real>*>(source)),
                      reinterpret_cast<Value*>(target));
}

template class LineFft<float>;
template class LineFft<double>;

void planShortLines() {
  for (int64_t length = cpuGridSizes(2).front(); length <= longestShort; length = cpuGridSizes(length + 1).front()) {
    LineFft<float>{length};
    LineFft<double>{length};
  }
}

}  // namespace cunfft
