#include "cunfft/operations/transform/transform.h"
#include "cunfft/device/vector_math.h"
#include "cunfft/operations/encoding.h"
#include "cunfft/operations/transform/parts.h"
#include "cunfft/operations/transform/verify.h"

namespace cunfft {
namespace {

/// Runs a plain job part by part.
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
      transform.apply(modes.data(), samples.data(), {0, vectors.count},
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
      const auto weights = inputs_.loadWeights(context_, cache_, parts_.nodes[part], plan_->arithmetic());
      const Buffer samples = inputs_.loadData(context_, vectors, parts_.nodes[part], plan_->choice());
      const Transform transform(context_, *plan_, job_.convention.opposite(), weights->data());
      Buffer modes = context_.allocate(transform.domain.bytes(vectors.count));
      transform.applyAdjoint(samples.data(), modes.data(), {0, vectors.count}, Input::expendable);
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

/// With coils, or with nodes for each item.
PlanSettings runEncoded(Context& context, Cache& cache, const TransformJob& job, Problem problem) {
  const TransformInputs& inputs = job.inputs;
  if (!problem.gaussian) problem.arithmetic = imagePrecision(problem.arithmetic, problem.tolerance);
  const Convention convention = inputs.forward() ? job.convention : job.convention.opposite();
  const Usage usage{.name = "the transform of one image", .holdsSamples = true};
  const auto runPart = [&](const Encoding::Part& part) {
    const int64_t steps = part.count + (job.verify > 0);
    context.progress.expect(steps);
    const Sense& sense = part.encoding.sense();
    const Block imageBlock = inputs.modesBlock(part.images);
    const auto ofCoils = [&](Range rows) { return Range{rows.first * inputs.coils, rows.count * inputs.coils}; };
    if (inputs.forward()) {
      const Buffer images = loadValues(context, inputs.data, imageBlock, Values::complex, sense.domain.precision);
      const Buffer samples = context.allocate(sense.range.bytes(part.rows.count));
      sense.apply(images.data(), samples.data(), part.rows);
      storeValues(context, samples.data(), sense.range.precision,
                  inputs.samplesBlock(ofCoils(part.images), {0, inputs.nodeCount()}), job.output);
    } else {
      const Buffer samples = part.encoding.loadSamples(ofCoils(part.rows));
      const Buffer images = context.allocate(sense.domain.bytes(part.rows.count));
      sense.applyAdjoint(samples.data(), images.data(), part.rows);
      storeValues(context, images.data(), sense.domain.precision, imageBlock, job.output);
    }
    context.progress(part.index + 1, steps);
  };
  return Encoding::forEachPart(context, cache, inputs, problem, convention, usage, runPart).plan;
}

}  // namespace

TransformJob::TransformJob(Context& context, Cache& cache, const ForwardRequest& request)
    : inputs(request, Direction::forward, request.inputs.coefficients),
      problem(inputs.describe(context, cache, request)),
      convention{request.sign, request.modeOrder},
      output{request.outputs.samples, request.precision},
      verify(request.verify.value_or(0)) {}

TransformJob::TransformJob(Context& context, Cache& cache, const AdjointRequest& request)
    : inputs(request, Direction::adjoint, request.inputs.samples),
      problem(inputs.describe(context, cache, request)),
      convention{request.sign, request.modeOrder},
      output{request.outputs.coefficients, request.precision},
      verify(request.verify.value_or(0)) {}

Result runTransform(Context& context, Cache& cache, const TransformJob& job) {
  Result result{wideningIfNeeded(job.output.precision, [&](Precision arithmetic) {
    Problem problem = job.problem;
    problem.arithmetic = arithmetic;
    return job.inputs.isPlain() ? PartRunner(context, cache, job, problem).run()
                                : runEncoded(context, cache, job, problem);
  })};
  if (job.verify > 0)
    context.unrecorded([&] { result.report = {{"measuredError", measureError(context, cache, job)}}; });
  return result;
}

Result run(Context& context, Cache& cache, const ForwardRequest& request) {
  return runTransform(context, cache, {context, cache, request});
}

Result run(Context& context, Cache& cache, const AdjointRequest& request) {
  return runTransform(context, cache, {context, cache, request});
}

}  // namespace cunfft
