#pragma once

#include "cunfft/operations/type3/type3_design.h"
#include "cunfft/operations/type3/type3_points.h"

namespace cunfft {

/// The points of a transform of type 3. Each view has an axis for every column, with the period of the units.
struct Type3Points {
  Nodes nodes;
  Nodes targets;
  /// A sample of the targets, in the host's memory.
  NodeView someTargets;
  int sign = 1;
};

/// Transforms from one set of nodes to one set of targets.
class Type3Plan {
 public:
  /// It fills in the problem's axes and counts; a tolerance of 0 asks for the exact sum.
  /// Throws NeedsDouble if the problem's arithmetic is single, and that does not hold or does not pay.
  Type3Plan(Context& context, Cache& cache, Type3Problem problem, Type3Points points);

  /// Complex rows of the problem's arithmetic. The samples are overwritten.
  void execute(void* samples, void* values, int64_t vectors) const;

  /// Null for the exact sum.
  const Gridder* gridder() const { return gridder_.get(); }
  std::optional<Geometry> geometry() const { return design_ ? design_->spreading.geometry : std::nullopt; }

 private:
  void measure(Type3Problem& problem);
  void fitFrameToGrid();
  void prepareStages(Cache& cache);

  Context& context_;
  Type3Points points_;
  Type3Frame frame_;
  std::optional<Type3Design> design_;
  std::unique_ptr<Gridder> gridder_;
  std::optional<Plan> forward_;
  Buffer nodeFactors_;
  Buffer targetFactors_;
};

}  // namespace cunfft
