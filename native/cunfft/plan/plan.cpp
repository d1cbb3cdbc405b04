#include "cunfft/plan/plan.h"

#include <algorithm>

#include "cunfft/core/error.h"
#include "cunfft/direct/direct.h"

namespace cunfft {
namespace {

std::string shapeKey(const Shape& shape) { return key(shape[0], shape[1], shape[2]); }

std::string geometryKey(const Geometry& geometry) {
  return key(shapeKey(geometry.modes), shapeKey(geometry.grid), int(geometry.window->taps.kind), geometry.width(),
             geometry.window->oversampling, int(geometry.arithmetic), geometry.realSamples);
}

std::string problemKey(const Problem& problem) {
  const GaussianChoice gaussian = problem.gaussian.value_or(GaussianChoice{.cutOff = 0});
  return key(shapeKey(problem.modes), problem.nodes, problem.batch, int(problem.output), int(problem.arithmetic),
             problem.tolerance, gaussian.cutOff, gaussian.fast, gaussian.oversampling, problem.direct,
             problem.realSamples, problem.distinctNodes.value_or(0), problem.coverage, problem.crowding.nodes,
             problem.crowding.additions);
}

}  // namespace

Choice cachedChoice(Device& device, Cache& cache, const Problem& problem) {
  const std::string name = key("choice", problemKey(problem));
  if (const auto known = cache.find<Choice>(name)) return *known;
  const auto choice = std::make_shared<Choice>();
  device.timeOnHost(Step::plan, [&] { *choice = choose(device, problem); });
  cache.keep(name, choice, 0);
  return *choice;
}

std::shared_ptr<Fourier> cachedFourier(Device& device, Cache& cache, const Geometry& geometry) {
  const std::string name = key("fourier", geometryKey(geometry));
  std::shared_ptr<Fourier> fourier = cache.find<Fourier>(name);
  if (fourier) return fourier;
  device.timeOnHost(Step::plan, [&] { fourier = device.makeFourier(geometry); });
  cache.keep(name, fourier, fourier->bytes());
  return fourier;
}

Plan::Plan(Device& device, Cache& cache, Problem problem, const NodeSource& source)
    : device_(&device), problem_(std::move(problem)) {
  std::optional<Nodes> loaded;
  const auto nodes = [&]() -> const Nodes& { return loaded ? *loaded : loaded.emplace(source.load()); };

  while (true) {
    choice_ = cachedChoice(device, cache, problem_);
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
      device.timeOnHost(Step::plan, [&] { gridder_ = device.makeGridder(*choice_.geometry, workload); });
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
  fourier_ = cachedFourier(device, cache, *choice_.geometry);
}

void Plan::sort(const Nodes& nodes) {
  if (!gridder_->sorts()) return gridder_->setNodes(nodes);
  device_->time(Step::sort, [&] { gridder_->setNodes(nodes); });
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

void Plan::forEachPass(int64_t vectors, const std::function<void(void*, size_t, size_t, int)>& pass) const {
  if (vectors == 0) return;
  const int64_t group = std::min<int64_t>(vectors, choice_.cost.vectorsPerPass);
  const Buffer grids = device_->allocate(fourier_->gridBytes(static_cast<int>(group)));
  const size_t elementBytes = complexBytes(arithmetic());
  const size_t sampleBytes = choice_.realSamples() ? realBytes(arithmetic()) : elementBytes;
  for (int64_t first = 0; first < vectors; first += group) {
    pass(grids.data(), first * volume(problem_.modes) * elementBytes, first * problem_.nodes * sampleBytes,
         static_cast<int>(std::min(group, vectors - first)));
  }
}

void Plan::forward(const void* modes, void* samples, int64_t vectors, Convention convention) const {
  if (!gridder_) {
    const DirectSum sum{Direction::forward, nodes_.view, problem_.dims, problem_.modes, convention};
    return device_->time(Step::convolution, [&] { sumDirectly(*device_, sum, modes, samples, vectors); });
  }
  forEachPass(vectors, [&](void* grids, size_t modesOffset, size_t samplesOffset, int count) {
    fourier_->toGrids(static_cast<const std::byte*>(modes) + modesOffset, grids, count, convention);
    device_->time(Step::convolution,
                  [&] { gridder_->interpolate(grids, static_cast<std::byte*>(samples) + samplesOffset, count); });
  });
}

void Plan::adjoint(const void* samples, const void* weights, void* modes, int64_t vectors,
                   Convention convention) const {
  if (!gridder_) {
    DirectSum sum{Direction::adjoint, nodes_.view, problem_.dims, problem_.modes, convention};
    sum.weights = static_cast<const double*>(weights);
    return device_->time(Step::convolution, [&] { sumDirectly(*device_, sum, samples, modes, vectors); });
  }
  forEachPass(vectors, [&](void* grids, size_t modesOffset, size_t samplesOffset, int count) {
    device_->time(Step::convolution, [&] {
      gridder_->spread(static_cast<const std::byte*>(samples) + samplesOffset, weights, grids, count);
    });
    fourier_->toModes(grids, static_cast<std::byte*>(modes) + modesOffset, count, convention);
  });
}

}  // namespace cunfft
