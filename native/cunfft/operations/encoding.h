#pragma once

#include "cunfft/operations/linear/sense.h"
#include "cunfft/operations/linear/toeplitz.h"
#include "cunfft/operations/linear/transform.h"
#include "cunfft/operations/memory_budget.h"
#include "cunfft/operations/result.h"
#include "cunfft/operations/transform_inputs.h"

namespace cunfft {

/// The precision of the images and maps. Their products and sums in single precision would spoil a finer tolerance.
inline Precision imagePrecision(Precision narrowest, double tolerance) {
  return tolerance < 1e-6 ? Precision::float64 : narrowest;
}

/// When an operation will take Toeplitz's AᴴWA in place of two transforms.
struct ToeplitzTerms {
  /// For its entries, and for any transform beside it.
  double tolerance;
  /// How often the job applies AᴴWA, at the most.
  int64_t applications;
  /// Whether a relative error of this size will do, in an operator of this norm.
  std::function<bool(double error, const std::function<double()>& norm)> bears;
};

/// What an operation will do with an encoding, from which its memory is divided.
struct Usage {
  /// For errors, such as "the inverse of one image".
  const char* name;
  /// How many arrays of an image's size it holds for each image of a part.
  double imageCopies = 1;
  /// Whether it holds all of a part's samples too.
  bool holdsSamples = false;
  /// False if it only applies AᴴWA.
  bool transforms = true;
  std::optional<ToeplitzTerms> toeplitz;
};

/// The whole operator from images to samples, on the device: the coils' maps, the nodes' plan and the weights of some
/// items. Its rows count from the first image of those items.
class Encoding {
 public:
  /// Some images that fit the device together.
  struct Part {
    const Encoding& encoding;
    /// As the encoding counts them.
    Range rows;
    /// As the job's arrays do.
    Range images;
    int64_t index;
    int64_t count;
  };

  /// Calls `body` with each part of a job: as many whole items as fit, or else some images of one item. The images
  /// have the precision `problem.arithmetic`, and the plan's may be wider. The convention is the forward's.
  static Result forEachPart(Context& context, Cache& cache, const TransformInputs& inputs, const Problem& problem,
                            Convention convention, const Usage& usage, const std::function<void(const Part&)>& body);

  /// These two need `Usage::transforms`.
  const Sense& sense() const { return *sense_; }
  const Transform& transform() const { return *transform_; }
  const NormalOperator& normal() const { return *normal_; }
  /// Some rows of samples, counted as `transform` counts them.
  Buffer loadSamples(Range rows) const;

 private:
  Encoding(Context& context, Cache& cache, const TransformInputs& inputs, Problem problem, Convention convention,
           const Usage& usage, Range items);

  Coils loadCoils() const;
  void preparePlan(const Problem& problem);
  Cost costOfFfts(Geometry geometry) const;
  std::string kernelKey(const Problem& finer) const;
  bool toeplitzPays(const Problem& finer, const Geometry& geometry) const;
  void prepareToeplitz();
  void divideMemory();

  Context& context_;
  Cache& cache_;
  const TransformInputs& inputs_;
  Problem problem_;
  Convention convention_;
  const Usage& usage_;
  Range items_;
  NodeArray nodes_;
  Coils coils_;
  std::optional<Nodes> loadedNodes_;
  std::optional<Plan> plan_;
  std::shared_ptr<const Buffer> weights_;
  std::optional<Toeplitz> toeplitz_;
  Cost toeplitzCost_;
  PlanSettings settings_;
  /// The most vectors at a time for a transform and for AᴴWA.
  int64_t transformGroup_ = 1;
  int64_t normalGroup_ = 1;
  Split images_;
  std::optional<Transform> transform_;
  std::optional<Sense> sense_;
  std::optional<SenseNormal> normal_;
};

}  // namespace cunfft
