// W-stacking with a window in w:
//
//   image = correction · Σ_planes Re(screen(plane) · FFT(spread(samples · tap(w − w(plane)))))
//
// A prediction takes the same steps backwards. Memory holds the grids of a few planes, and the visibilities of one
// slab.

#include "cunfft/operations/radio/stack.h"

#include "cunfft/operations/radio/screens.h"
#include "cunfft/operations/radio/slab.h"
#include "cunfft/operations/radio/stack_layout.h"

namespace cunfft {
namespace {

constexpr Convention towardsImage{.sign = 1};

/// What the cache keeps of an observation.
struct SortedObservation {
  std::shared_ptr<const WOrder> order;
  Slab slab;
};

class StackRunner {
 public:
  StackRunner(Context& context, Cache& cache, const RadioTask& task, const StackDesign& design, int64_t used,
              bool isRepeated)
      : context_(context),
        cache_(cache),
        task_(task),
        observation_(task.observation),
        design_(design),
        arithmetic_(design.arithmetic()),
        used_(used),
        layout_(layOutStack(context, cache, task, design, used, isRepeated)),
        screens_(context, task.sky, design),
        fourier_(cachedFourier(context, cache, design.geometry)),
        grids_(context.allocate(fourier_->gridBytes(layout_.planesAtOnce))),
        modes_(context.allocate(task.sky.count() * complexBytes(arithmetic_))) {}

  Result run() {
    const int64_t parts = layout_.items.parts() * layout_.rows.parts();
    context_.checkMaySplit(parts);
    context_.progress.expect(task_.batch * used_);
    for (const Range items : layout_.items) runGroup(items);
    Record settings = {{"planes", planes_ / layout_.items.parts()}, {"slabs", slabs_ / layout_.items.parts()}};
    settings.emplace_back("planesAtOnce", layout_.planesAtOnce);
    if (const auto& window = design_.wWindow) {
      settings.emplace_back("wWindow", Record{{"width", window->taps.width}, {"oversampling", window->oversampling}});
    }
    return {{design_.geometry, kernel_, cached_, parts}, settings};
  }

 private:
  struct Item {
    int64_t index;
    /// Times the correction.
    Buffer model;
    /// Its image, or its visibilities in the current rows.
    Buffer result;
  };

  /// A slab, and where its visibilities come from.
  struct Place {
    Range rows;
    const WOrder& order;
    const Slab& slab;
  };

  enum class Gathered { weights, samples };

  void runGroup(Range indices) {
    std::vector<Item> items;
    for (int64_t index = indices.first; index < indices.first + indices.count; ++index) {
      Item& item = items.emplace_back(Item{index});
      if (task_.makesImages()) item.result = zeros(context_, task_.sky.count() * realBytes(arithmetic_));
      if (!task_.model) continue;
      item.model = task_.loadModel(context_, index, arithmetic_);
      screens_.correct(item.model.data());
    }
    for (const Range rows : layout_.rows) {
      if (task_.makesImages()) {
        runPart(rows, items);
        continue;
      }
      const Range visibilities = observation_.visibilitiesOf(rows);
      for (Item& item : items) item.result = zeros(context_, visibilities.count * complexBytes(arithmetic_));
      runPart(rows, items);
      for (Item& item : items) store(item, visibilities);
    }
    if (!task_.makesImages()) return;
    for (Item& item : items) {
      screens_.correct(item.result.data());
      store(item, {0, task_.sky.count()});
    }
  }

  void store(Item& item, Range outputs) {
    const Buffer result = std::move(item.result);
    storeValues(context_, result.data(), arithmetic_, {{item.index, 1}, outputs, task_.outputs()}, task_.output);
  }

  void runPart(Range rows, const std::vector<Item>& items) {
    if (layout_.keepsSlab) {
      const auto sorted = keptSlab(rows);
      return runSlab({rows, *sorted->order, sorted->slab}, items);
    }
    const WOrder order(context_, observation_, rows, design_.axis, used_ == observation_.count());
    const int64_t slots = order.binStarts().back();
    if (slots == 0) return;
    for (const Range slab : Split{slots, ceilDiv(slots, ceilDiv(slots, layout_.slabSlots))}) {
      // The last slab's gridders were of other sizes than this one's.
      if (slab.first > 0) context_.releaseSpares();
      runSlab({rows, order, sortSlab(order, slab)}, items);
    }
  }

  Slab sortSlab(const WOrder& order, Range slots) const {
    Slab slab(context_, design_, task_.sky, order, slots, layout_.runSlots, layout_.planesAtOnce);
    if (arithmetic_ == Precision::float32 && !design_.rounding.bears(slab.crowding(), used_)) {
      throw TooCrowded{slab.crowding()};
    }
    return slab;
  }

  std::shared_ptr<const SortedObservation> keptSlab(Range rows) {
    const std::string name = key("sortedObservation", context_.repeatable, design_.key(), observation_.key());
    auto sorted = cache_.find<SortedObservation>(name);
    cached_ = sorted != nullptr;
    ++(cached_ ? cache_.hits : cache_.misses);
    if (!cached_) {
      const auto order =
          std::make_shared<const WOrder>(context_, observation_, rows, design_.axis, used_ == observation_.count());
      sorted = std::make_shared<SortedObservation>(SortedObservation{order, sortSlab(*order, {0, used_})});
    }
    keptBytes_ = sorted->order->bytes() + sorted->slab.bytes();
    if (!cached_) cache_.keep(name, sorted, keptBytes_);
    return sorted;
  }

  void runSlab(const Place& place, const std::vector<Item>& items) {
    const Slab& slab = place.slab;
    kernel_ = slab.kernel();
    planes_ += std::ssize(slab.planes());
    ++slabs_;
    for (const Item& item : items) {
      const bool gathersSamples = task_.makesImages() && !(task_.model && layout_.comparesInPlace);
      const auto measured = gathersSamples ? gathered(Gathered::samples, place, item.index) : nullptr;
      const Buffer predicted = task_.model ? predict(slab, item.model) : Buffer();
      if (task_.model && layout_.comparesInPlace) {
        compareInPlace(place, item.index, predicted);
      } else if (task_.model) {
        compare(place, item.index, measured.get(), predicted);
      }
      if (task_.makesImages()) {
        addImage(slab, task_.model ? predicted : *measured, item.result);
      } else {
        context_.time(Step::rollOff, [&] {
          place.order.scatterSamples(context_, slab.slots(), predicted, item.result, arithmetic_, phaseCenter());
        });
      }
      doneInSlab_ = 0;
      context_.progress(done_ += slab.slots().count, task_.batch * used_);
    }
  }

  /// Turns a prediction into the weighted one, or into what that leaves of the measured samples.
  void compare(const Place& place, int64_t item, const Buffer* measured, const Buffer& predicted) const {
    const auto weights = observation_.isWeighted() ? gathered(Gathered::weights, place, item) : nullptr;
    if (!measured && !weights) return;
    context_.time(Step::rollOff, [&] {
      place.slab.compare(context_, measured ? measured->data() : nullptr, weights ? weights->data() : nullptr,
                         predicted);
    });
  }

  /// The same, straight from the job's arrays.
  void compareInPlace(const Place& place, int64_t item, const Buffer& predicted) const {
    const Range slots = place.slab.slots();
    if (observation_.isWeighted()) {
      forEachPiece(Gathered::weights, place, item, Step::rollOff, [&](Range piece, const Buffer& weights) {
        place.order.weighSamples(context_, piece, weights, slots, predicted, arithmetic_);
      });
    }
    if (!task_.makesImages()) return;
    forEachPiece(Gathered::samples, place, item, Step::rollOff, [&](Range piece, const Buffer& values) {
      place.order.gatherSamples(context_, piece, values, slots, predicted, arithmetic_, phaseCenter(), true);
    });
  }

  PhaseCenter phaseCenter() const {
    const Sky& sky = task_.sky;
    if (!task_.isPsf) return {sky.center[0], sky.center[1], design_.axis.middleHeight};
    // The source's own phase undoes all but this.
    return {0, 0, design_.axis.middleHeight - sky.bearing(sky.pixels[0] / 2, sky.pixels[1] / 2).height};
  }

  /// An item's weights or samples in a slab's order. Beside a kept slab a GPU keeps them too, if the whole batch's fit.
  std::shared_ptr<const Buffer> gathered(Gathered kind, const Place& place, int64_t item) const {
    const std::string source = kind == Gathered::weights ? observation_.key() : observation_.keyWithVisibilities();
    const bool keeps = layout_.keepsSlab && !layout_.comparesInPlace && !source.empty() &&
                       task_.batch <= mostKeptItems &&
                       keptBytes_ + 3 * task_.batch * used_ * realBytes(arithmetic_) <= cache_.budgetBytes();
    const std::string name = key("gathered", int(kind), item, design_.key(), source);
    if (auto known = keeps ? cache_.find<Buffer>(name) : nullptr) return known;
    const auto values = std::make_shared<Buffer>(gather(kind, place, item));
    if (keeps) cache_.keep(name, values, values->bytes());
    return values;
  }

  Buffer gather(Gathered kind, const Place& place, int64_t item) const {
    const Range slots = place.slab.slots();
    Buffer sorted = context_.allocate(slots.count *
                                      (kind == Gathered::weights ? realBytes(arithmetic_) : complexBytes(arithmetic_)));
    forEachPiece(kind, place, item, Step::sort, [&](Range piece, const Buffer& values) {
      if (kind == Gathered::weights)
        return place.order.gatherWeights(context_, piece, values, slots, sorted, arithmetic_);
      place.order.gatherSamples(context_, piece, values, slots, sorted, arithmetic_, phaseCenter(), false);
    });
    return sorted;
  }

  /// Loads the weights or the weighted visibilities of a slab's rows, and times `use(piece, values)` as a step.
  template <class Use>
  void forEachPiece(Gathered kind, const Place& place, int64_t item, Step step, const Use& use) const {
    const Range all = observation_.visibilitiesOf(place.rows);
    for (const Range piece : Split{all.count, layout_.runSlots}) {
      const Range source{all.first + piece.first, piece.count};
      const Buffer values = kind == Gathered::weights ? observation_.loadWeights(context_, item, source, arithmetic_)
                                                      : observation_.loadWeighted(context_, item, source, arithmetic_);
      context_.time(step, [&] { use(piece, values); });
    }
  }

  /// A step of the progress is a visibility of one item, and each plane takes its share of a slab's.
  void startPlane(const Slab& slab) {
    context_.checkCanceled(doneInSlab_);
    const int passes = task_.makesImages() + task_.model.has_value();
    doneInSlab_ += static_cast<double>(slab.slots().count) / static_cast<double>(passes * slab.planes().size());
  }

  PlaneGrids gridsOf(Range planes) const { return {planes, grids_.data(), fourier_->gridBytes(1)}; }

  Buffer predict(const Slab& slab, const Buffer& model) {
    Buffer samples = zeros(context_, slab.slots().count * complexBytes(arithmetic_));
    const Buffer scratch = context_.allocate(slab.scratchBytes(layout_.planesAtOnce));
    for (const Range planes : slab.planeGroups(layout_.planesAtOnce)) {
      const PlaneGrids grids = gridsOf(planes);
      for (int64_t plane = planes.first; plane < planes.first + planes.count; ++plane) {
        startPlane(slab);
        screens_.makePlane(plane, model.data(), modes_.data());
        fourier_->toUsedRows(context_, modes_.data(), grids.of(plane), towardsImage.opposite(),
                             slab.usedRows(plane, design_.geometry));
      }
      context_.time(Step::convolution, [&] { slab.interpolate(context_, grids, scratch, samples); });
    }
    return samples;
  }

  void addImage(const Slab& slab, const Buffer& samples, const Buffer& image) {
    const Buffer scratch = context_.allocate(slab.scratchBytes(layout_.planesAtOnce));
    for (const Range planes : slab.planeGroups(layout_.planesAtOnce)) {
      const PlaneGrids grids = gridsOf(planes);
      context_.time(Step::convolution, [&] { slab.spread(context_, samples, scratch, grids); });
      for (int64_t plane = planes.first; plane < planes.first + planes.count; ++plane) {
        startPlane(slab);
        fourier_->usedRowsToModes(context_, grids.of(plane), modes_.data(), towardsImage,
                                  slab.usedRows(plane, design_.geometry));
        screens_.addPlane(plane, modes_.data(), image.data());
      }
    }
  }

  /// The cache has only so many entries.
  static constexpr int64_t mostKeptItems = 16;

  Context& context_;
  Cache& cache_;
  const RadioTask& task_;
  const Observation& observation_;
  const StackDesign& design_;
  Precision arithmetic_;
  int64_t used_;
  StackLayout layout_;
  Screens screens_;
  std::shared_ptr<Fourier> fourier_;
  /// Of the current planes.
  Buffer grids_;
  /// Of one plane.
  Buffer modes_;

  size_t keptBytes_ = 0;
  bool cached_ = false;
  std::string kernel_;
  int64_t planes_ = 0;
  int64_t slabs_ = 0;
  int64_t done_ = 0;
  double doneInSlab_ = 0;
};

}  // namespace

Result runStack(Context& context, Cache& cache, const RadioTask& task, const StackDesign& design, int64_t used,
                bool isRepeated) {
  return StackRunner(context, cache, task, design, used, isRepeated).run();
}

}  // namespace cunfft
