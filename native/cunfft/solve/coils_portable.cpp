// A thread owns one cell of one image, and loops over the group's coils.

#include "cunfft/device/rows.h"
#include "cunfft/solve/coils.h"
#include "cunfft/solve/numbers.h"

namespace cunfft {
namespace {

/// Few enough cells that a CPU thread keeps a line of each coil in its cache, and a GPU thread takes one.
constexpr int64_t cellGrain = 4096;

template <class Real, class Other>
void expandImages(Device& device, CoilGroup group, int64_t cells, const Complex<Real>* maps,
                  const Complex<Real>* images, Complex<Other>* vectors) {
  const auto expand = [=] CUNFFT_PORTABLE(int64_t image, int64_t cell) {
    const Complex<Other> value = convertedTo<Other>(images[(group.images.first + image) * cells + cell]);
    Complex<Other>* __restrict__ target = vectors + image * group.coils.count * cells + cell;
    if (maps == nullptr) {
      *target = value;
      return;
    }
    const Complex<Real>* __restrict__ map = maps + group.coils.first * cells + cell;
    for (int64_t coil = 0; coil < group.coils.count; ++coil) {
      target[coil * cells] = convertedTo<Other>(map[coil * cells]) * value;
    }
  };
  forEachInRows(device, "expandCoils", group.images.count, cells, expand, cellGrain);
}

template <class Real, class Other>
void combineVectors(Device& device, CoilGroup group, int64_t cells, const Complex<Real>* maps,
                    const Complex<Other>* vectors, Complex<Real>* images) {
  const auto combine = [=] CUNFFT_PORTABLE(int64_t image, int64_t cell) {
    Complex<Real>& target = images[(group.images.first + image) * cells + cell];
    const Complex<Other>* source = vectors + image * group.coils.count * cells + cell;
    if (maps == nullptr) {
      target = convertedTo<Real>(*source);
      return;
    }
    Complex<Real> total = group.coils.first == 0 ? Complex<Real>{0, 0} : target;
    for (int64_t coil = 0; coil < group.coils.count; ++coil) {
      total += maps[(group.coils.first + coil) * cells + cell].conjugate() * convertedTo<Real>(source[coil * cells]);
    }
    target = total;
  };
  forEachInRows(device, "combineCoils", group.images.count, cells, combine, cellGrain);
}

template <class Real>
double largestGain(Device& device, const Complex<Real>* maps, int64_t coils, int64_t cells) {
  const auto gain = [=] CUNFFT_PORTABLE(int64_t, int64_t cell) {
    double total = 0;
    for (int64_t coil = 0; coil < coils; ++coil)
      total += convertedTo<double>(maps[coil * cells + cell]).squaredModulus();
    return Largest{total};
  };
  return rowTotals<Largest>(device, "coilGain", 1, cells, gain)[0].value;
}

}  // namespace

Coils::Coils(Device& device, Buffer sensitivities, int64_t cells, Precision precision)
    : device_(device),
      sensitivities_(std::move(sensitivities)),
      cells_(cells),
      precision_(precision),
      count_(std::max<int64_t>(1, sensitivities_.bytes() / complexBytes(precision) / cells)) {}

void Coils::forEachGroup(int64_t images, int64_t most, const std::function<void(const CoilGroup&)>& body) const {
  const int64_t imagesEach = std::max<int64_t>(1, most / count_);
  for (int64_t image = 0; image < images; image += imagesEach) {
    for (int64_t coil = 0; coil < count_; coil += most) {
      body({{image, std::min(imagesEach, images - image)}, {coil, std::min(most, count_ - coil)}});
    }
  }
}

void Coils::expand(const CoilGroup& group, const void* images, void* vectors, Precision arithmetic) const {
  withReal(precision_, [&]<class Real>(Real) {
    withReal(arithmetic, [&]<class Other>(Other) {
      expandImages(device_, group, cells_, sensitivities_.template data<const Complex<Real>>(),
                   static_cast<const Complex<Real>*>(images), static_cast<Complex<Other>*>(vectors));
    });
  });
}

void Coils::combine(const CoilGroup& group, const void* vectors, Precision arithmetic, void* images) const {
  withReal(precision_, [&]<class Real>(Real) {
    withReal(arithmetic, [&]<class Other>(Other) {
      combineVectors(device_, group, cells_, sensitivities_.template data<const Complex<Real>>(),
                     static_cast<const Complex<Other>*>(vectors), static_cast<Complex<Real>*>(images));
    });
  });
}

double Coils::peakGain() const {
  if (sensitivities_.bytes() == 0) return 1;
  return withReal(precision_, [&]<class Real>(Real) {
    return largestGain(device_, sensitivities_.template data<const Complex<Real>>(), count_, cells_);
  });
}

}  // namespace cunfft
