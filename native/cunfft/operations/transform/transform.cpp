#include "cunfft/operations/transform/transform.h"
#include "cunfft/device/vector_math.h"
#include "cunfft/operations/linear/transform.h"
#include "cunfft/operations/transform/parts.h"
#include "cunfft/operations/transform/verify.h"

namespace cunfft {
namespace {

/// Runs a job part by part.
class PartRunner {
 public:
  PartRunner(Context& context, Cache& cache, const TransformJob& job, const Problem& problem)
      : context_(context),
        cache_(cache),
        job_(job),
        inputs_(job.inputs),
        problem_(problem),
        parts_(fitTransform(context, cache, inputs_, problem)),
        nodeParts_(std::max<int64_t>(1, parts_.nodes.parts())) {
    problem_.arithmetic = parts_.arithmetic;
  }

  PlanSettings run() {
    context_.checkMaySplit(partCount());
    context_.progress.expect(steps());
    preparePlan(0);
    for (const Range vectors : parts_.vectors) inputs_.forward() ? forward(vectors) : adjoint(vectors);
    return PlanSettings::of(*plan_, std::max<int64_t>(partCount(), 1));
  }

 private:
  int64_t partCount() const { return nodeParts_ * parts_.vectors.parts(); }
  int64_t steps() const { return partCount() + (job_.verify > 0); }

  void preparePlan(int64_t part) {
    if (plan_ && plannedPart_ == part) return;
    plan_.reset();
    const Range nodes = parts_.nodes[part];
    Problem problem = problem_;
    problem.nodes = nodes.count;
    const NodeSource source{nodeParts_ == 1 ? inputs_.nodes.key() : "",
                            [&] { return inputs_.nodes.load(context_, nodes); }};
    plan_.emplace(context_, cache_, problem, source);
    plannedPart_ = part;
    if (plan_->arithmetic() == Precision::float64 && parts_.arithmetic == Precision::float32) throw NeedsDouble{};
  }

  void forward(Range vectors) {
    const Buffer modes = inputs_.loadData(context_, vectors, {}, plan_->choice());
    for (int64_t part = 0; part < nodeParts_; ++part) {
      preparePlan(part);
      const Transform transform(context_, *plan_, job_.convention);
      const Buffer samples = context_.allocate(transform.range.bytes(vectors.count));
      transform.apply(modes.data(), samples.data(), vectors.count,
                      part + 1 == nodeParts_ ? Input::expendable : Input::kept);
      storeValues(context_, samples.data(), plan_->arithmetic(), inputs_.samplesBlock(vectors, parts_.nodes[part]),
                  job_.output);
      context_.progress(++done_, steps());
    }
  }

  void adjoint(Range vectors) {
    const Block block = inputs_.modesBlock(vectors);
    Buffer total;
    for (int64_t part = 0; part < nodeParts_; ++part) {
      preparePlan(part);
      const Buffer weights = inputs_.loadWeights(context_, parts_.nodes[part], plan_->arithmetic());
      const Buffer samples = inputs_.loadData(context_, vectors, parts_.nodes[part], plan_->choice());
      const Transform transform(context_, *plan_, job_.convention.opposite(), weights.data());
      Buffer modes = context_.allocate(transform.domain.bytes(vectors.count));
      transform.applyAdjoint(samples.data(), modes.data(), vectors.count, Input::expendable);
      accumulate(context_, total, std::move(modes), plan_->arithmetic());
      context_.progress(++done_, steps());
    }
    storeValues(context_, total.data(), plan_->arithmetic(), block, job_.output);
  }

  Context& context_;
  Cache& cache_;
  const TransformJob& job_;
  const TransformInputs& inputs_;
  Problem problem_;
  TransformParts parts_;
  /// One even for no nodes.
  int64_t nodeParts_;
  std::optional<Plan> plan_;
  int64_t plannedPart_ = 0;
  int64_t done_ = 0;
};

}  // namespace

TransformJob::TransformJob(Cache& cache, const ForwardRequest& request)
    : inputs(request, Direction::forward, request.inputs.coefficients, request.batch),
      problem(inputs.describe(cache, request)),
      convention{request.sign, request.modeOrder},
      output{request.outputs.samples, request.precision},
      verify(request.verify.value_or(0)) {}

TransformJob::TransformJob(Cache& cache, const AdjointRequest& request)
    : inputs(request, Direction::adjoint, request.inputs.samples, request.batch),
      problem(inputs.describe(cache, request)),
      convention{request.sign, request.modeOrder},
      output{request.outputs.coefficients, request.precision},
      verify(request.verify.value_or(0)) {}

Result runTransform(Context& context, Cache& cache, const TransformJob& job) {
  Result result{wideningIfNeeded(job.output.precision, [&](Precision arithmetic) {
    Problem problem = job.problem;
    problem.arithmetic = arithmetic;
    return PartRunner(context, cache, job, problem).run();
  })};
  if (job.verify > 0) context.unrecorded([&] { result.report = {{"measuredError", measureError(context, job)}}; });
  return result;
}

Result run(Context& context, Cache& cache, const ForwardRequest& request) {
  return runTransform(context, cache, {cache, request});
}

Result run(Context& context, Cache& cache, const AdjointRequest& request) {
  return runTransform(context, cache, {cache, request});
}

}  // namespace cunfft
