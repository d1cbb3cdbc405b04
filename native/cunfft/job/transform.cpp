#include "cunfft/job/transform.h"

#include "cunfft/core/error.h"
#include "cunfft/device/vector_math.h"
#include "cunfft/job/split.h"
#include "cunfft/job/verify.h"
#include "cunfft/nodes/coverage.h"
#include "cunfft/nodes/distinct.h"

namespace cunfft {
namespace {

/// Runs a job part by part, each part a run of the batch on a run of the nodes.
class PartRunner {
 public:
  PartRunner(Context& context, const TransformInputs& inputs, const Problem& problem)
      : context_(context),
        device_(context.device),
        inputs_(inputs),
        problem_(problem),
        split_(splitToFit(context, inputs, problem)),
        nodeParts_(std::max<int64_t>(1, ceilDiv(problem.nodes, split_.nodes))),
        parts_(nodeParts_ * ceilDiv(problem.batch, split_.vectors)),
        steps_(parts_ + (inputs.request.verify > 0)) {
    context.progress.expect(steps_);
    problem_.arithmetic = split_.arithmetic;
  }

  PlanSettings run() {
    preparePlan(0);
    for (int64_t first = 0; first < problem_.batch; first += split_.vectors) {
      const Range vectors{first, std::min(split_.vectors, problem_.batch - first)};
      inputs_.forward() ? forward(vectors) : adjoint(vectors);
    }
    return PlanSettings::of(*plan_, std::max<int64_t>(parts_, 1));
  }

 private:
  Range nodeRange(int64_t part) const {
    return {part * split_.nodes, std::min(split_.nodes, problem_.nodes - part * split_.nodes)};
  }

  void preparePlan(int64_t part) {
    if (plan_ && plannedPart_ == part) return;
    plan_.reset();
    const Range nodes = nodeRange(part);
    Problem problem = problem_;
    problem.nodes = nodes.count;
    const NodeSource source{nodeParts_ == 1 ? nodesKey(inputs_.request) : "",
                            [&] { return inputs_.nodes.load(device_, nodes); }};
    plan_.emplace(device_, context_.cache, problem, source);
    plannedPart_ = part;
    if (plan_->arithmetic() == Precision::float64 && split_.arithmetic == Precision::float32) throw NeedsDouble{};
  }

  Buffer allocate(const Block& block) { return device_.allocate(block.size() * complexBytes(plan_->arithmetic())); }

  void store(const Buffer& buffer, const Block& block) {
    storeValues(device_, buffer.data(), plan_->arithmetic(), block, Values::complex, inputs_.request.output);
  }

  void forward(Range vectors) {
    const Buffer modes = inputs_.loadData(device_, vectors, {}, plan_->choice());
    for (int64_t part = 0; part < nodeParts_; ++part) {
      preparePlan(part);
      const Block block = inputs_.samplesBlock(vectors, nodeRange(part));
      const Buffer samples = allocate(block);
      plan_->forward(modes.data(), samples.data(), vectors.count, inputs_.request.convention,
                     part + 1 == nodeParts_ ? Input::expendable : Input::kept);
      store(samples, block);
      context_.progress(++done_, steps_);
    }
  }

  void adjoint(Range vectors) {
    const Block block = inputs_.modesBlock(vectors);
    Buffer total;
    for (int64_t part = 0; part < nodeParts_; ++part) {
      preparePlan(part);
      const Buffer weights = inputs_.loadWeights(device_, nodeRange(part), plan_->arithmetic());
      const Buffer samples = inputs_.loadData(device_, vectors, nodeRange(part), plan_->choice());
      Buffer modes = allocate(block);
      plan_->adjoint(samples.data(), weights.data(), modes.data(), vectors.count, inputs_.request.convention,
                     Input::expendable);
      if (part == 0) {
        total = std::move(modes);
      } else {
        addTo(device_, total.data(), modes.data(), block.size(), plan_->arithmetic());
      }
      context_.progress(++done_, steps_);
    }
    store(total, block);
  }

  Context& context_;
  Device& device_;
  const TransformInputs& inputs_;
  Problem problem_;
  Split split_;
  int64_t nodeParts_;
  int64_t parts_;
  /// The parts, and `verify`.
  int64_t steps_;
  std::optional<Plan> plan_;
  int64_t plannedPart_ = 0;
  int64_t done_ = 0;
};

}  // namespace

/// What a sample of the nodes says of them all.
struct NodeProfile {
  std::optional<double> distinct;
  double coverage;
  bool inRuns;
};

void expectSize(const ArrayReader& array, int64_t size) {
  if (array.size() == size) return;
  throw Error(code::invalidInput, text(array.field(), ": expected ", size, " values, got ", array.size()),
              array.field());
}

std::string nodesKey(const TransformRequest& request) {
  if (request.nodesId.empty()) return {};
  std::string name = key(request.units.name ? static_cast<int>(*request.units.name) : -1);
  for (const int64_t modes : request.modes) name += key(modes);
  for (const double length : request.units.lengths) name += key(length);
  return text(name, "id ", request.nodesId);
}

TransformInputs::TransformInputs(const TransformRequest& request)
    : request(request), nodes(request.nodes, request.modes, request.units), data(request.data) {
  expectSize(data, request.batch * (forward() ? modeCount() : nodes.count()));
  if (request.weights) expectSize(weights.emplace(*request.weights), nodes.count());
}

Buffer TransformInputs::loadData(Device& device, Range vectors, Range nodeRange, const Choice& choice) const {
  const Block block = forward() ? modesBlock(vectors) : samplesBlock(vectors, nodeRange);
  return loadValues(device, data, block, choice.realSamples() ? Values::real : Values::complex, choice.arithmetic());
}

Buffer TransformInputs::loadWeights(Device& device, Range nodeRange, Precision arithmetic) const {
  return weights ? loadValues(device, *weights, Block::ofRow(nodeRange), Values::real, arithmetic) : Buffer{};
}

Problem describeProblem(Context& context, const TransformInputs& inputs) {
  const TransformRequest& request = inputs.request;
  const std::string key = "profile " + nodesKey(request);
  auto profile = context.cache.find<NodeProfile>(key);
  if (!profile) {
    profile = std::make_shared<NodeProfile>(
        NodeProfile{countDistinctNodes(inputs.nodes), estimateCoverage(inputs.nodes), comeInRuns(inputs.nodes)});
    if (!request.nodesId.empty()) context.cache.keep(key, profile, 0);
  }
  return {.dims = inputs.nodes.dims(),
          .modes = inputs.nodes.modes(),
          .nodes = inputs.nodes.count(),
          .batch = request.batch,
          .output = request.output.precision,
          .arithmetic = request.output.precision,
          .tolerance = request.tolerance,
          .gaussian = request.gaussian,
          .direct = request.direct,
          .realSamples = !inputs.forward() && !inputs.data.isComplex(),
          .distinctNodes = profile->distinct,
          .coverage = profile->coverage,
          .inRuns = profile->inRuns};
}

JobResult runTransform(Context& context, const TransformRequest& request) {
  const TransformInputs inputs(request);
  Problem problem = describeProblem(context, inputs);
  checkToleranceFloor(problem);
  JobResult result;
  try {
    result.settings = PartRunner(context, inputs, problem).run();
  } catch (const NeedsDouble&) {
    problem.arithmetic = Precision::float64;
    result.settings = PartRunner(context, inputs, problem).run();
  }
  result.record = context.device.takeRecord();
  if (request.verify > 0) {
    context.device.unrecorded([&] { result.measuredError = measureError(context.device, inputs); });
  }
  return result;
}

}  // namespace cunfft
