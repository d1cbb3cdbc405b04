#pragma once

#include "cunfft/io/load.h"
#include "cunfft/io/store.h"
#include "cunfft/job/job.h"

namespace cunfft {

struct TransformRequest {
  Direction direction = Direction::forward;
  std::vector<int64_t> modes;
  int64_t batch = 1;
  ArrayFile nodes;
  /// The forward's coefficients, or the adjoint's samples.
  ArrayFile data;
  std::optional<ArrayFile> weights;
  OutputFile output;
  std::string nodesId;
  double tolerance = 0;
  std::optional<GaussianChoice> gaussian;
  NodeUnits units;
  Convention convention;
  bool direct = false;
  int64_t verify = 0;
};

/// A request's arrays, open, and checked against each other.
struct TransformInputs {
  explicit TransformInputs(const TransformRequest& request);

  bool forward() const { return request.direction == Direction::forward; }
  int64_t modeCount() const { return volume(nodes.modes()); }
  Block modesBlock(Range vectors) const { return {vectors, {0, modeCount()}, modeCount()}; }
  Block samplesBlock(Range vectors, Range nodeRange) const { return {vectors, nodeRange, nodes.count()}; }

  Buffer loadData(Device& device, Range vectors, Range nodeRange, const Choice& choice) const;
  /// Empty if there are none.
  Buffer loadWeights(Device& device, Range nodeRange, Precision arithmetic) const;

  const TransformRequest& request;
  NodeArray nodes;
  ArrayReader data;
  std::optional<ArrayReader> weights;
};

/// Names nodes, as they are read for these modes and units, for the cache. Empty if they have no id.
std::string nodesKey(const TransformRequest& request);

/// Throws invalid_input unless the array has this many values.
void expectSize(const ArrayReader& array, int64_t size);

/// The whole job, before it is split to fit in memory.
Problem describeProblem(Context& context, const TransformInputs& inputs);

JobResult runTransform(Context& context, const TransformRequest& request);

}  // namespace cunfft
