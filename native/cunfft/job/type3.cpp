#include "cunfft/job/type3.h"

#include "cunfft/core/sampling.h"
#include "cunfft/device/vector_math.h"
#include "cunfft/job/verify.h"
#include "cunfft/nodes/distinct.h"
#include "cunfft/solve/room.h"
#include "cunfft/solve/type3.h"

namespace cunfft {
namespace {

/// A point as given, shifted, its factor, and two of its values.
constexpr double bytesPerPoint = 96;
/// The shares of the memory for one set of points, and for further vectors. The grids get what is left.
constexpr double pointShare = 0.12;
constexpr double batchShare = 0.15;

/// Axes of one mode would be left out, so each column gets two.
NodeArray openPoints(const ArrayFile& file, const Type3Request& request) {
  return {file, std::vector<int64_t>(request.dimensions, 2), {request.units}};
}

/// Runs a job part by part, each part a run of the batch, from a run of the nodes to a run of the targets.
class Type3Runner {
 public:
  Type3Runner(Context& context, const Type3Request& request)
      : context_(context),
        device_(context.device),
        request_(request),
        nodes_(openPoints(request.nodes, request)),
        targets_(openPoints(request.targets, request)),
        samples_(request.samples) {
    expectSize(samples_, request.batch * nodes_.count());
    const double room = roomOn(device_);
    nodesEach_ = howManyFit(pointShare * room, bytesPerPoint, std::min(nodes_.count(), maxPlanNodes));
    targetsEach_ = howManyFit(pointShare * room, bytesPerPoint, std::min(targets_.count(), maxPlanNodes));
    const auto points = static_cast<double>(nodesEach_ + targetsEach_);
    vectorsEach_ = howManyFit(batchShare * room, 32 * points, request.batch);
    gridRoom_ = room - points * (bytesPerPoint + 32 * static_cast<double>(vectorsEach_ - 1));
    nodeParts_ = std::max<int64_t>(1, ceilDiv(nodes_.count(), nodesEach_));
    parts_ = nodeParts_ * ceilDiv(targets_.count(), targetsEach_) * ceilDiv(request.batch, vectorsEach_);
  }

  PlanSettings run(Precision arithmetic) {
    arithmetic_ = arithmetic;
    done_ = 0;
    context_.progress.expect(steps());
    for (int64_t target = 0; target < targets_.count(); target += targetsEach_) {
      plan_.reset();
      for (int64_t vector = 0; vector < request_.batch; vector += vectorsEach_) {
        runBlock({{vector, std::min(vectorsEach_, request_.batch - vector)},
                  {target, std::min(targetsEach_, targets_.count() - target)},
                  targets_.count()});
      }
    }
    PlanSettings settings{.parts = std::max<int64_t>(parts_, 1)};
    if (plan_ && plan_->gridder()) settings = {plan_->geometry(), plan_->gridder()->name(), false, parts_};
    plan_.reset();
    return settings;
  }

  double measureError() {
    ErrorEstimate estimate(device_, request_.output, request_.batch, targets_.count(), request_.verify);
    for (int64_t part = 0; part < nodeParts_; ++part) {
      const Nodes nodes = nodes_.load(device_, nodeRange(part));
      for (auto& [vector, probes] : estimate.probes) {
        std::vector<double> coordinates;
        NodeView targets = targets_.pick(probes.outputs, coordinates);
        const Buffer onDevice = device_.copyOf(coordinates);
        targets.values = onDevice.data();
        const Buffer samples = loadSamples({vector, 1}, part, Precision::float64);
        probes.add(device_, [&](void* output) {
          sumType3(device_, nodes.view, targets, request_.sign, samples.data(), output, 1);
        });
      }
    }
    return estimate.relativeError();
  }

 private:
  Range nodeRange(int64_t part) const {
    return {part * nodesEach_, std::min(nodesEach_, nodes_.count() - part * nodesEach_)};
  }

  /// The parts, and `verify`.
  int64_t steps() const { return parts_ + (request_.verify > 0); }

  Buffer loadSamples(Range vectors, int64_t part, Precision arithmetic) const {
    return loadValues(device_, samples_, {vectors, nodeRange(part), nodes_.count()}, Values::complex, arithmetic);
  }

  void preparePlan(int64_t part, Range targets) {
    if (plan_ && nodeParts_ == 1) return;
    plan_.reset();
    Type3Points points{.sign = request_.sign};
    std::vector<double> coordinates;
    context_.transfer([&] {
      points.nodes = nodes_.load(device_, nodeRange(part));
      points.targets = targets_.load(device_, targets);
      std::vector<int64_t> picks = spreadSample(targets.count, distinctSampleSize);
      for (int64_t& pick : picks) pick += targets.first;
      points.someTargets = targets_.pick(picks, coordinates);
    });
    const Type3Problem problem{.batch = vectorsEach_,
                               .output = request_.output.precision,
                               .arithmetic = arithmetic_,
                               .tolerance = request_.tolerance,
                               .roomBytes = gridRoom_};
    plan_.emplace(device_, context_.cache, problem, std::move(points));
  }

  void runBlock(const Block& block) {
    Buffer total;
    for (int64_t part = 0; part < nodeParts_; ++part) {
      preparePlan(part, block.columns);
      Buffer samples;
      context_.transfer([&] { samples = loadSamples(block.rows, part, arithmetic_); });
      Buffer values = device_.allocate(block.size() * complexBytes(arithmetic_));
      plan_->execute(samples.data(), values.data(), block.rows.count);
      if (part == 0) {
        total = std::move(values);
      } else {
        addTo(device_, total.data(), values.data(), block.size(), arithmetic_);
      }
      context_.progress(++done_, steps());
    }
    context_.transfer(
        [&] { storeValues(device_, total.data(), arithmetic_, block, Values::complex, request_.output); });
  }

  Context& context_;
  Device& device_;
  const Type3Request& request_;
  NodeArray nodes_;
  NodeArray targets_;
  ArrayReader samples_;
  int64_t nodesEach_;
  int64_t targetsEach_;
  int64_t vectorsEach_;
  int64_t nodeParts_;
  int64_t parts_;
  double gridRoom_;
  Precision arithmetic_ = Precision::float64;
  std::optional<Type3Plan> plan_;
  int64_t done_ = 0;
};

}  // namespace

JobResult runType3(Context& context, const Type3Request& request) {
  checkToleranceFloor(
      {.output = request.output.precision, .tolerance = request.tolerance, .direct = request.tolerance == 0});
  Type3Runner runner(context, request);
  JobResult result;
  try {
    result.settings = runner.run(request.output.precision);
  } catch (const NeedsDouble&) {
    result.settings = runner.run(Precision::float64);
  }
  result.record = context.device.takeRecord();
  if (request.verify > 0) context.device.unrecorded([&] { result.measuredError = runner.measureError(); });
  return result;
}

}  // namespace cunfft
