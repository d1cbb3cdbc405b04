#include "cunfft/operations/radio/stack_layout.h"

#include "cunfft/operations/radio/screens.h"
#include "cunfft/operations/radio/w_order.h"

namespace cunfft {
namespace {

/// Of the device's memory, for the planes beyond the first.
constexpr double planeShare = 0.2;
/// Of the memory that the planes leave: for further items, and for a part's rows. A slab gets what is left.
constexpr double itemShare = 0.3;
constexpr double rowShare = 0.4;
/// A smaller slab or run saves too little memory to be worth its planes or its launches.
constexpr int64_t shortestSlab = 1 << 22;
constexpr int64_t shortestRun = 1 << 20;
/// Most visibilities lie in the first few bins, all of whose planes are then among the first so many.
constexpr int mostPlanesAtOnce = 8;

/// A GPU's memory is the worker's alone. The host's is shared with the store's page cache and with the callers.
bool sharesItsMemory() { return std::string_view(backendName()) == "cpu" && !standsInForGpu(); }

/// One, unless more of them run faster and their grids are small beside the budget. Exact sums take one at a time.
int planesAtOnce(const Context& context, const StackDesign& design, int64_t binNodes) {
  if (sharesItsMemory() || context.repeatable) return 1;
  const auto planes = static_cast<int>(std::min<int64_t>(mostPlanesAtOnce, design.axis.bins + design.axis.width - 1));
  const bool isFaster = estimateCost(context.device, design.geometry, design.workloadOf(binNodes, planes)).sharesTaps;
  return isFaster && MemoryBudget(context.device, planeShare).holds((planes - 1) * design.planeBytes) ? planes : 1;
}

}  // namespace

StackLayout layOutStack(const Context& context, const Cache& cache, const RadioTask& task, const StackDesign& design,
                        int64_t used, bool isRepeated) {
  const Device& device = context.device;
  const Observation& observation = task.observation;
  const auto real = static_cast<double>(realBytes(design.arithmetic()));
  const double imageBytes =
      (task.makesImages() + task.model.has_value()) * real * static_cast<double>(task.sky.count());
  // A gridder's tables do not shrink with its nodes, so they are priced on a bin of the mean size.
  const int64_t meanBin = std::clamp<int64_t>(used / design.axis.bins, 1, maxPlanNodes);
  StackLayout layout{.planesAtOnce = planesAtOnce(context, design, meanBin)};
  Workload workload = design.workloadOf(meanBin, layout.planesAtOnce);
  workload.repeatable = context.repeatable;
  const Cost gridding = estimateCost(device, design.geometry, workload);
  const double fixedBytes = layout.planesAtOnce * design.planeBytes + static_cast<double>(gridding.sumBytes) +
                            Screens::bytesFor(task.sky, design.arithmetic()) + imageBytes;
  MemoryBudget budget = MemoryBudget(device).less(fixedBytes);

  const auto channels = static_cast<double>(observation.channels());
  const double outputRowBytes = task.makesImages() ? 0 : 2 * real * channels;
  const double itemBytes = imageBytes + outputRowBytes * static_cast<double>(observation.rows());
  layout.items = budget.share(itemShare).split(task.batch, itemBytes);
  budget = budget.less(static_cast<double>(layout.items.each - 1) * itemBytes);

  const double orderRowBytes = 3 * sizeof(double) + WOrder::bytesEach * channels;
  const double rowBytes = orderRowBytes + outputRowBytes;
  budget.share(rowShare).require(rowBytes, "inputs.channels", "one row");
  layout.rows = budget.share(rowShare).split(observation.rows(), rowBytes, maxPlanNodes / observation.channels());
  budget = budget.less(static_cast<double>(layout.rows.each) * rowBytes);

  const double sortedSlotBytes = static_cast<double>(gridding.nodeBytes) / static_cast<double>(meanBin) + real;
  // A sample, a prediction and a weight; and for a quarter of the slots, a node while it is sorted, and further planes'
  // shares.
  const double slotBytes = sortedSlotBytes + (layout.planesAtOnce > 1 ? 7 : 5) * real + sizeof(double);
  layout.slabSlots = budget.split(used, slotBytes).each;

  const double sortedBytes =
      static_cast<double>(used) * sortedSlotBytes + static_cast<double>(observation.rows()) * orderRowBytes;
  const bool isSparing = sharesItsMemory();
  layout.comparesInPlace = isSparing;
  const bool fitsCache =
      layout.rows.parts() == 1 && layout.slabSlots == used && sortedBytes <= static_cast<double>(cache.budgetBytes());
  // On the host, only a second job on the same arrays shows that they are worth their room.
  layout.keepsSlab = fitsCache && !observation.key().empty() && (isRepeated || !isSparing);
  // The cut sets the order of the sums, so a repeatable job's does not depend on whether the slab is kept.
  const bool staysWhole = context.repeatable ? fitsCache : layout.keepsSlab;
  const int64_t cells = volume(design.geometry.grid);
  if (isSparing && !staysWhole) layout.slabSlots = std::min(layout.slabSlots, std::max(cells, shortestSlab));
  layout.runSlots = std::max(ceilDiv(layout.slabSlots, 4), std::min(shortestRun, layout.slabSlots));
  if (isSparing) layout.runSlots = std::min(layout.runSlots, std::max(cells / 8, shortestRun));
  return layout;
}

}  // namespace cunfft
