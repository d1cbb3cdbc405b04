// A thread owns one cell of one image, and loops over the group's coils.

#include "cunfft/core/numbers.h"
#include "cunfft/device/rows.h"
#include "cunfft/operations/linear/sense.h"

namespace cunfft {
namespace {

/// Few enough cells that a CPU thread keeps a line of each coil in its cache, and a GPU thread takes one.
constexpr int64_t cellGrain = 4096;

template <class Real, class Other>
void expandImages(Context& context, CoilGroup group, int64_t cells, const Complex<Real>* maps,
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
  forEachInRows(context, "expandCoils", group.images.count, cells, expand, cellGrain);
}

template <class Real, class Other>
void combineVectors(Context& context, CoilGroup group, int64_t cells, const Complex<Real>* maps,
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
  forEachInRows(context, "combineCoils", group.images.count, cells, combine, cellGrain);
}

template <class Real>
double largestGain(Context& context, const Complex<Real>* maps, int64_t coils, int64_t cells) {
  const auto gain = [=] CUNFFT_PORTABLE(int64_t, int64_t cell) {
    double total = 0;
    for (int64_t coil = 0; coil < coils; ++coil)
      total += convertedTo<double>(maps[coil * cells + cell]).squaredModulus();
    return Largest{total};
  };
  return rowTotals<Largest>(context, "coilGain", 1, cells, gain)[0].value;
}

}  // namespace

double Coils::peakGain(Context& context) const {
  if (maps.bytes() == 0) return 1;
  return withReal(space.precision, [&]<class Real>(Real) {
    return largestGain(context, maps.template data<const Complex<Real>>(), count(), space.length);
  });
}

void Coils::forEachGroup(const NormalOperator& inner, int64_t images, int64_t groupRows,
                         const std::function<void(const CoilGroup&, void*)>& body) const {
  for (const Range someImages : Split{images, std::max<int64_t>(1, groupRows / count())}) {
    for (const Range someCoils : Split{count(), groupRows}) {
      const Range rows{someImages.first * count() + someCoils.first, someImages.count * someCoils.count};
      const Buffer products = inner.context.allocate(inner.domain.bytes(rows.count));
      body({someImages, someCoils, rows}, products.data());
    }
  }
}

void Coils::expand(const NormalOperator& inner, const CoilGroup& group, const void* images, void* products) const {
  withReal(space.precision, [&]<class Real>(Real) {
    withReal(inner.domain.precision, [&]<class Other>(Other) {
      expandImages(inner.context, group, space.length, maps.template data<const Complex<Real>>(),
                   static_cast<const Complex<Real>*>(images), static_cast<Complex<Other>*>(products));
    });
  });
}

void Coils::combine(const NormalOperator& inner, const CoilGroup& group, const void* products, void* images) const {
  withReal(space.precision, [&]<class Real>(Real) {
    withReal(inner.domain.precision, [&]<class Other>(Other) {
      combineVectors(inner.context, group, space.length, maps.template data<const Complex<Real>>(),
                     static_cast<const Complex<Other>*>(products), static_cast<Complex<Real>*>(images));
    });
  });
}

void SenseNormal::applyNormal(const void* images, void* result, int64_t rows) const {
  coils_.forEachGroup(inner_, rows, groupRows_, [&](const CoilGroup& group, void* products) {
    coils_.expand(inner_, group, images, products);
    inner_.applyNormal(products, products, group.rows.count);
    coils_.combine(inner_, group, products, result);
  });
}

Buffer senseAdjoint(const Coils& coils, const LinearOperator& inner, int64_t groupRows, int64_t images,
                    const std::function<Buffer(Range)>& load) {
  Buffer result = inner.context.allocate(coils.space.bytes(images));
  coils.forEachGroup(inner, images, groupRows, [&](const CoilGroup& group, void* products) {
    inner.applyAdjoint(load(group.rows).data(), products, group.rows.count);
    coils.combine(inner, group, products, result.data());
  });
  return result;
}

}  // namespace cunfft
