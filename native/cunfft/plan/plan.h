#pragma once

#include <functional>

#include "cunfft/plan/cache.h"
#include "cunfft/plan/planner.h"

namespace cunfft {

/// Where a plan gets its nodes.
struct NodeSource {
  /// Names these nodes, in these units, for the cache. Empty, nothing that depends on them is kept.
  std::string key;
  /// Called only if the cache lacks them.
  std::function<Nodes()> load;
};

/// `choose`, remembered.
Choice cachedChoice(Context& context, Cache& cache, const Problem& problem);
/// `makeFourier`, remembered.
std::shared_ptr<Fourier> cachedFourier(Context& context, Cache& cache, const Geometry& geometry);

/// A batch's grids borrow the memory of the output's rows until those are written, and of an expendable input's once
/// they are read.
enum class Input { kept, expendable };

/// Transforms between one set of nodes and one set of modes.
/// Its arrays are complex rows (weights, and samples if the choice says so: real rows) of `arithmetic()`, in the
/// device's memory.
class Plan {
 public:
  /// Sorts the nodes. If they prove too crowded for the first choice, it chooses again.
  Plan(Context& context, Cache& cache, Problem problem, const NodeSource& source);

  void forward(const void* modes, void* samples, int64_t vectors, Convention convention,
               Input input = Input::kept) const;
  /// `weights` may be null.
  void adjoint(const void* samples, const void* weights, void* modes, int64_t vectors, Convention convention,
               Input input = Input::kept) const;
  /// Moves the plan to as many other nodes, and returns whether its choice holds for them. Only without a cache key.
  bool setNodes(const Nodes& nodes);
  /// The new one has the same geometry and nodes.
  void replaceGridder(std::shared_ptr<Gridder> gridder) { gridder_ = std::move(gridder); }

  const Choice& choice() const { return choice_; }
  const Problem& problem() const { return problem_; }
  Precision arithmetic() const { return choice_.arithmetic(); }
  /// Null for the exact sum.
  const Gridder* gridder() const { return gridder_.get(); }
  bool cached() const { return cached_; }

 private:
  void sort(const Nodes& nodes);
  bool bearsCrowding() const;
  using Pass = std::function<void(const void* source, void* grids, void* target, int vectors)>;
  void forEachPass(Direction direction, const void* source, Input input, void* target, int64_t vectors,
                   const Pass& pass) const;

  Context* context_;
  Problem problem_;
  Choice choice_;
  std::shared_ptr<Gridder> gridder_;
  std::shared_ptr<Fourier> fourier_;
  /// Kept for the exact sum alone.
  Nodes nodes_;
  bool cached_ = false;
};

}  // namespace cunfft
