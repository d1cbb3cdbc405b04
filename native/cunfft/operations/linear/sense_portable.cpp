// A thread owns a run of cells of one image, and loops over the group's coils.

#include "cunfft/core/numbers.h"
#include "cunfft/core/split.h"
#include "cunfft/device/rows.h"
#include "cunfft/operations/linear/sense.h"

namespace cunfft {
namespace {

/// A run of all its coils is work enough for a thread.
constexpr int64_t runGrain = 8;

/// Some coils of some images.
struct CoilGroup {
  Range images;
  Range coils;
  /// Among the products of all images and coils.
  Range rows;
};

/// A group's maps, for a kernel.
template <class Real>
struct Maps {
  Maps(const Coils& all, const CoilGroup& group)
      : values(all.maps ? all.maps->data<const Complex<Real>>() : nullptr),
        cells(all.space.length),
        setSize(all.count),
        imagesPerSet(all.imagesPerSet),
        group(group) {}

  /// That of the group's first coil, for one of its images.
  CUNFFT_PORTABLE const Complex<Real>* of(int64_t image) const {
    return values + (itemOfRow(group.images.first + image, imagesPerSet) * setSize + group.coils.first) * cells;
  }

  const Complex<Real>* values;
  int64_t cells;
  int64_t setSize;
  int64_t imagesPerSet;
  CoilGroup group;
};

CUNFFT_PORTABLE inline Range cellsOfRun(int64_t run, int64_t cells) {
  const int64_t first = run * runLength;
  return {first, runLength == 1 || first + runLength < cells ? runLength : cells - first};
}

template <class Real, class Other>
void expandImages(Context& context, Maps<Real> maps, const Complex<Real>* images, Complex<Other>* products) {
  const int64_t cells = maps.cells;
  const int64_t coils = maps.group.coils.count;
  const auto expand = [=] CUNFFT_PORTABLE(int64_t image, int64_t run) {
    const Range own = cellsOfRun(run, cells);
    const Complex<Real>* __restrict__ values = images + image * cells + own.first;
    const Complex<Real>* __restrict__ map = maps.values ? maps.of(image) + own.first : nullptr;
    Complex<Other>* __restrict__ target = products + image * coils * cells + own.first;
    if (map == nullptr) {
      for (int64_t cell = 0; cell < own.count; ++cell) target[cell] = convertedTo<Other>(values[cell]);
      return;
    }
    for (int64_t row = 0; row < coils * cells; row += cells) {
      for (int64_t cell = 0; cell < own.count; ++cell) {
        target[row + cell] = convertedTo<Other>(map[row + cell]) * convertedTo<Other>(values[cell]);
      }
    }
  };
  forEachInRows(context, "expandCoils", maps.group.images.count, ceilDiv(cells, runLength), expand, runGrain);
}

template <class Real, class Other>
void combineProducts(Context& context, Maps<Real> maps, const Complex<Other>* products, Complex<Real>* images) {
  const int64_t cells = maps.cells;
  const int64_t coils = maps.group.coils.count;
  const auto combine = [=] CUNFFT_PORTABLE(int64_t image, int64_t run) {
    const Range own = cellsOfRun(run, cells);
    Complex<Real>* __restrict__ target = images + image * cells + own.first;
    const Complex<Other>* __restrict__ source = products + image * coils * cells + own.first;
    if (maps.values == nullptr) {
      for (int64_t cell = 0; cell < own.count; ++cell) target[cell] = convertedTo<Real>(source[cell]);
      return;
    }
    const Complex<Real>* __restrict__ map = maps.of(image) + own.first;
    Complex<Other> totals[runLength];
    for (int64_t cell = 0; cell < own.count; ++cell) {
      totals[cell] = maps.group.coils.first == 0 ? Complex<Other>{0, 0} : convertedTo<Other>(target[cell]);
    }
    for (int64_t row = 0; row < coils * cells; row += cells) {
      for (int64_t cell = 0; cell < own.count; ++cell) {
        totals[cell] += convertedTo<Other>(map[row + cell]).conjugate() * source[row + cell];
      }
    }
    for (int64_t cell = 0; cell < own.count; ++cell) target[cell] = convertedTo<Real>(totals[cell]);
  };
  forEachInRows(context, "combineCoils", maps.group.images.count, ceilDiv(cells, runLength), combine, runGrain);
}

template <class Real>
double largestGain(Context& context, const Complex<Real>* maps, int64_t sets, int64_t coils, int64_t cells) {
  const auto gain = [=] CUNFFT_PORTABLE(int64_t set, int64_t cell) {
    double total = 0;
    for (int64_t coil = 0; coil < coils; ++coil)
      total += convertedTo<double>(maps[(set * coils + coil) * cells + cell]).squaredModulus();
    return Largest{total};
  };
  Largest overall;
  for (const Largest each : rowTotals<Largest>(context, "coilGain", sets, cells, gain)) overall = overall.merged(each);
  return overall.value;
}

/// The products of one group, in the domain of an inner operator.
class Products {
 public:
  Products(const Coils& coils, const NormalOperator& inner, const CoilGroup& group)
      : rows(group.rows),
        coils_(coils),
        inner_(inner),
        group_(group),
        areImages_(!coils.maps && coils.space.precision == inner.domain.precision),
        own_(areImages_ ? Buffer{} : inner.context.allocate(inner.domain.bytes(rows.count))) {}

  const Range rows;

  /// product = sensitivity · image. The pointer is to the group's first image.
  const void* expanded(const void* images) const {
    if (areImages_) return images;
    withPrecisions([&]<class Real, class Other>(Real, Other) {
      expandImages(inner_.context, Maps<Real>(coils_, group_), static_cast<const Complex<Real>*>(images),
                   own_.data<Complex<Other>>());
    });
    return own_.data();
  }

  /// image = Σ conj(sensitivity) · product, of the products that `write` gives. Groups after an image's first add to
  /// it.
  void combine(void* images, const std::function<void(void* products)>& write) const {
    if (areImages_) return write(images);
    write(own_.data());
    withPrecisions([&]<class Real, class Other>(Real, Other) {
      combineProducts(inner_.context, Maps<Real>(coils_, group_), own_.data<const Complex<Other>>(),
                      static_cast<Complex<Real>*>(images));
    });
  }

 private:
  template <class Body>
  void withPrecisions(const Body& body) const {
    withReal(coils_.space.precision,
             [&](auto narrow) { withReal(inner_.domain.precision, [&](auto wide) { body(narrow, wide); }); });
  }

  const Coils& coils_;
  const NormalOperator& inner_;
  CoilGroup group_;
  /// With nothing to multiply or convert, no copy is made.
  bool areImages_;
  Buffer own_;
};

/// Calls `body` with each group of up to `groupRows` products, and its first image's place among `images`.
void forEachGroup(const Coils& coils, const NormalOperator& inner, Range images, int64_t groupRows,
                  const std::function<void(const Products&, int64_t image)>& body) {
  for (const Range some : Split{images.count, std::max<int64_t>(1, groupRows / coils.count)}) {
    const int64_t first = images.first + some.first;
    for (const Range someCoils : Split{coils.count, groupRows}) {
      inner.context.checkCanceled();
      const Range rows{first * coils.count + someCoils.first, some.count * someCoils.count};
      body(Products(coils, inner, {{first, some.count}, someCoils, rows}), some.first);
    }
  }
}

}  // namespace

double Coils::peakGain(Context& context) const {
  if (!maps) return 1;
  return withReal(space.precision, [&]<class Real>(Real) {
    const auto sets = static_cast<int64_t>(maps->bytes() / space.bytes(count));
    return largestGain(context, maps->template data<const Complex<Real>>(), sets, count, space.length);
  });
}

void SenseNormal::applyNormal(const void* images, void* result, Range rows) const {
  forEachGroup(coils_, inner_, rows, groupRows_, [&](const Products& products, int64_t image) {
    const void* expanded = products.expanded(domain.row(images, image));
    products.combine(domain.row(result, image),
                     [&](void* target) { inner_.applyNormal(expanded, target, products.rows); });
  });
}

void Sense::apply(const void* images, void* samples, Range rows, Input /*input*/) const {
  forEachGroup(coils_, inner_, rows, groupRows_, [&](const Products& products, int64_t image) {
    void* target = inner_.range.row(samples, products.rows.first - rows.first * coils_.count);
    inner_.apply(products.expanded(domain.row(images, image)), target, products.rows);
  });
}

void Sense::applyAdjoint(const void* samples, void* images, Range rows, Input /*input*/) const {
  applyAdjoint([&](Range some) { return inner_.range.row(samples, some.first - rows.first * coils_.count); }, images,
               rows);
}

void Sense::applyAdjoint(const Fetch& fetch, void* images, Range rows) const {
  forEachGroup(coils_, inner_, rows, groupRows_, [&](const Products& products, int64_t image) {
    products.combine(domain.row(images, image),
                     [&](void* target) { inner_.applyAdjoint(fetch(products.rows), target, products.rows); });
  });
}

}  // namespace cunfft
