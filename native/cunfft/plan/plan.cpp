#include "cunfft/plan/plan.h"

#include <algorithm>

#include "cunfft/core/error.h"
#include "cunfft/direct/direct.h"

namespace cunfft {
namespace {

constexpr size_t gridAlignment = 256;

std::string shapeKey(const Shape& shape) { return key(shape[0], shape[1], shape[2]); }

std::string geometryKey(const Geometry& geometry) {
  return key(shapeKey(geometry.modes), shapeKey(geometry.grid), int(geometry.window->taps.kind), geometry.width(),
             geometry.window->oversampling, int(geometry.arithmetic), geometry.realSamples);
}

std::string problemKey(const Problem& problem) {
  const GaussianChoice gaussian = problem.gaussian.value_or(GaussianChoice{.cutOff = 0});
  return key(shapeKey(problem.modes), problem.nodes, problem.batch, int(problem.output), int(problem.arithmetic),
             problem.tolerance, problem.largestRoundoff, gaussian.cutOff, gaussian.fast, gaussian.oversampling,
             problem.direct, problem.realSamples, problem.distinctNodes.value_or(0), problem.coverage, problem.inRuns,
             problem.crowding.nodes, problem.crowding.additions);
}

/// The last `bytes` of some memory that are aligned for grids, or null. Passes that reuse an address find it cached.
void* alignedIn(std::byte* memory, size_t room, size_t bytes) {
  if (room < bytes + gridAlignment) return nullptr;
  std::byte* start = memory + room - bytes;
  return start - reinterpret_cast<uintptr_t>(start) % gridAlignment;
}

}  // namespace

Choice cachedChoice(Context& context, Cache& cache, const Problem& problem) {
  const std::string name = key("choice", problemKey(problem));
  if (const auto known = cache.find<Choice>(name)) return *known;
  const auto choice = std::make_shared<Choice>();
  context.timeOnHost(Step::plan, [&] { *choice = choose(context.device, problem); });
  cache.keep(name, choice, 0);
  return *choice;
}

std::shared_ptr<Fourier> cachedFourier(Context& context, Cache& cache, const Geometry& geometry) {
  const std::string name = key("fourier", geometryKey(geometry));
  std::shared_ptr<Fourier> fourier = cache.find<Fourier>(name);
  if (fourier) return fourier;
  context.startComputing();
  context.timeOnHost(Step::plan, [&] { fourier = makeFourier(context, geometry); });
  cache.keep(name, fourier, fourier->bytes());
  return fourier;
}

Plan::Plan(Context& context, Cache& cache, Problem problem, const NodeSource& source)
    : context_(&context), problem_(std::move(problem)) {
  std::optional<Nodes> loaded;
  const auto nodes = [&]() -> const Nodes& { return loaded ? *loaded : loaded.emplace(source.load()); };

  while (true) {
    choice_ = cachedChoice(context, cache, problem_);
    if (!choice_.geometry) {
      nodes_ = nodes();
      return;
    }
    const Workload& workload = choice_.workload;
    const std::string name =
        key("gridder", geometryKey(*choice_.geometry), workload.nodes <= workload.safeAdditions, source.key);
    gridder_ = source.key.empty() ? nullptr : cache.find<Gridder>(name);
    cached_ = gridder_ != nullptr;
    ++(cached_ ? cache.hits : cache.misses);
    if (!cached_) {
      context.timeOnHost(Step::plan, [&] { gridder_ = makeGridder(context, *choice_.geometry, workload); });
      sort(nodes());
      if (!source.key.empty()) cache.keep(name, gridder_, gridder_->bytes());
    }
    if (bearsCrowding()) break;
    // Doubling ends the loop: double arithmetic bears any crowding.
    const Crowding found = gridder_->crowding();
    problem_.crowding = {std::max(found.nodes, 2 * problem_.crowding.nodes),
                         std::max(found.additions, 2 * problem_.crowding.additions)};
    gridder_ = nullptr;
  }
  loaded.reset();
  fourier_ = cachedFourier(context, cache, *choice_.geometry);
}

void Plan::sort(const Nodes& nodes) {
  if (!gridder_->sorts()) return gridder_->setNodes(*context_, nodes);
  context_->time(Step::sort, [&] { gridder_->setNodes(*context_, nodes); });
}

bool Plan::bearsCrowding() const {
  return arithmetic() == Precision::float64 || choice_.rounding.bears(gridder_->crowding(), problem_.nodes);
}

bool Plan::setNodes(const Nodes& nodes) {
  if (!gridder_) {
    nodes_ = nodes;
    return true;
  }
  sort(nodes);
  return bearsCrowding();
}

void Plan::forEachPass(Direction direction, const void* source, Input input, void* target, int64_t vectors,
                       const Pass& pass) const {
  const size_t modeBytes = volume(problem_.modes) * complexBytes(arithmetic());
  const size_t sampleBytes =
      problem_.nodes * (choice_.realSamples() ? realBytes(arithmetic()) : complexBytes(arithmetic()));
  const size_t sourceBytes = direction == Direction::forward ? modeBytes : sampleBytes;
  const size_t targetBytes = direction == Direction::forward ? sampleBytes : modeBytes;
  auto* sources = static_cast<std::byte*>(const_cast<void*>(source));
  auto* targets = static_cast<std::byte*>(target);

  Buffer own;
  for (int64_t first = 0; first < vectors;) {
    const auto count = static_cast<int>(std::min<int64_t>(vectors - first, choice_.cost.vectorsPerPass));
    const int64_t end = first + count;
    const size_t gridBytes = fourier_->gridBytes(count);
    void* grids = own.data();
    if (!grids && input == Input::expendable)
      grids = alignedIn(sources, std::min(first * sourceBytes, gridBytes + gridAlignment), gridBytes);
    if (!grids) grids = alignedIn(targets + end * targetBytes, (vectors - end) * targetBytes, gridBytes);
    if (!grids) grids = (own = context_->allocate(gridBytes)).data();
    pass(sources + first * sourceBytes, grids, targets + first * targetBytes, count);
    first = end;
  }
}

void Plan::forward(const void* modes, void* samples, int64_t vectors, Convention convention, Input input) const {
  if (!gridder_) {
    const DirectSum sum{Direction::forward, nodes_.view, problem_.dims, problem_.modes, convention};
    return context_->time(Step::convolution, [&] { sumDirectly(*context_, sum, modes, samples, vectors); });
  }
  forEachPass(Direction::forward, modes, input, samples, vectors,
              [&](const void* source, void* grids, void* target, int count) {
                fourier_->toGrids(*context_, source, grids, count, convention);
                context_->time(Step::convolution, [&] { gridder_->interpolate(*context_, grids, target, count); });
              });
}

void Plan::adjoint(const void* samples, const void* weights, void* modes, int64_t vectors, Convention convention,
                   Input input) const {
  if (!gridder_) {
    DirectSum sum{Direction::adjoint, nodes_.view, problem_.dims, problem_.modes, convention};
    sum.weights = static_cast<const double*>(weights);
    return context_->time(Step::convolution, [&] { sumDirectly(*context_, sum, samples, modes, vectors); });
  }
  forEachPass(Direction::adjoint, samples, input, modes, vectors,
              [&](const void* source, void* grids, void* target, int count) {
                context_->time(Step::convolution, [&] { gridder_->spread(*context_, source, weights, grids, count); });
                fourier_->toModes(*context_, grids, target, count, convention);
              });
}

}  // namespace cunfft
