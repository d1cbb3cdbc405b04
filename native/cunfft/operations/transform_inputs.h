#pragma once

#include "cunfft/arrays/load.h"
#include "cunfft/operations/items.h"
#include "cunfft/plan/plan.h"

namespace cunfft {

/// The arrays of a transform between nodes and modes, open, and checked against each other.
struct TransformInputs {
  /// `data` holds the coefficients for the forward direction, or the samples for the adjoint.
  template <class Request>
  TransformInputs(const Request& request, Direction direction, const Source& data)
      : direction(direction),
        items(countItems(request)),
        images(request.batch),
        nodes(request.inputs.nodes, request.modes, {request.units, request.period}),
        data(data) {
    if constexpr (requires { request.inputs.weights; }) {
      if (request.inputs.weights) weights.emplace(*request.inputs.weights);
    }
    if (request.inputs.sensitivities) openMaps(*request.inputs.sensitivities, request.modes.size());
    checkSizes();
  }

  bool forward() const { return direction == Direction::forward; }
  /// Whether it is a batch of transforms on one set of nodes, and no more.
  bool isPlain() const { return items == 1 && !maps; }
  int64_t modeCount() const { return volume(nodes.modes()); }
  /// Of one item.
  int64_t nodeCount() const { return nodes.count() / items; }
  int64_t imagesPerItem() const { return images / items; }
  Block modesBlock(Range rows) const { return {rows, {0, modeCount()}, modeCount()}; }
  Block samplesBlock(Range rows, Range nodeRange) const { return {rows, nodeRange, nodeCount()}; }
  NodeArray nodesOf(Range someItems) const { return nodes.part(nodeRangeOf(someItems)); }
  Range nodeRangeOf(Range someItems) const { return {someItems.first * nodeCount(), someItems.count * nodeCount()}; }

  Buffer loadData(Context& context, Range rows, Range nodeRange, const Choice& choice) const;
  /// An empty buffer if there are none. The range counts through the nodes of all items.
  std::shared_ptr<const Buffer> loadWeights(Context& context, Cache& cache, Range nodeRange,
                                            Precision arithmetic) const;

  /// The whole job, before it is split to fit in memory. Throws if its tolerance is below the floor.
  template <class Request>
  Problem describe(Context& context, Cache& cache, const Request& request) const {
    Problem problem{.output = request.precision,
                    .arithmetic = request.precision,
                    .tolerance = request.tolerance.value_or(0),
                    .direct = request.method == Method::direct};
    if constexpr (requires { request.window; }) {
      if (const auto& window = request.window) {
        problem.gaussian = {static_cast<int>(window->cutOff), window->fastGaussian, window->oversampling};
      }
    }
    checkToleranceFloor(problem);
    return withSizes(context, cache, problem);
  }

  Direction direction;
  /// The sets of nodes.
  int64_t items;
  /// The rows of coefficients, of all items. Each has a row of samples for each coil.
  int64_t images;
  int64_t coils = 1;
  NodeArray nodes;
  ArrayReader data;
  std::optional<ArrayReader> weights;
  std::optional<ArrayReader> maps;
  bool hasMapsPerItem = false;

 private:
  void openMaps(const Source& source, size_t imageAxes);
  void checkSizes() const;
  Problem withSizes(Context& context, Cache& cache, Problem problem) const;
};

}  // namespace cunfft
