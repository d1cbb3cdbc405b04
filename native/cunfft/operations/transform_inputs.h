#pragma once

#include "cunfft/arrays/load.h"
#include "cunfft/plan/plan.h"

namespace cunfft {

/// The arrays of a transform between nodes and modes, open, and checked against each other.
struct TransformInputs {
  /// `data` is `vectors` rows of coefficients for the forward, or of samples for the adjoint.
  template <class Request>
  TransformInputs(const Request& request, Direction direction, const Source& data, int64_t vectors)
      : direction(direction),
        vectors(vectors),
        nodes(request.inputs.nodes, request.modes, {request.units, request.period}),
        data(data) {
    if constexpr (requires { request.inputs.weights; }) {
      if (request.inputs.weights) weights.emplace(*request.inputs.weights);
    }
    checkSizes();
  }

  bool forward() const { return direction == Direction::forward; }
  int64_t modeCount() const { return volume(nodes.modes()); }
  Block modesBlock(Range rows) const { return {rows, {0, modeCount()}, modeCount()}; }
  Block samplesBlock(Range rows, Range nodeRange) const { return {rows, nodeRange, nodes.count()}; }

  Buffer loadData(Context& context, Range rows, Range nodeRange, const Choice& choice) const;
  /// Empty if there are none.
  Buffer loadWeights(Context& context, Range nodeRange, Precision arithmetic) const;

  /// The whole job, before it is split to fit in memory. Throws if its tolerance is below the floor.
  template <class Request>
  Problem describe(Cache& cache, const Request& request) const {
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
    return withSizes(cache, problem);
  }

  Direction direction;
  int64_t vectors;
  NodeArray nodes;
  ArrayReader data;
  std::optional<ArrayReader> weights;

 private:
  void checkSizes() const;
  Problem withSizes(Cache& cache, Problem problem) const;
};

}  // namespace cunfft
