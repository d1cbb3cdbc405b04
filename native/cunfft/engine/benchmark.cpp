#include <algorithm>

#include "cunfft/engine/benchmark.h"
#include "cunfft/operations/transform/transform.h"

namespace cunfft {
namespace {

/// `work` may set `leftOut` to the part of its time that does not count.
double medianMilliseconds(Context& context, int repeats, const Context::Work& work, const double& leftOut = 0) {
  std::vector<double> times;
  context.unrecorded([&] {
    // The first run only warms up.
    for (int run = 0; run <= std::max(repeats, 1); ++run) {
      const Stopwatch stopwatch;
      work();
      context.synchronize();
      if (run > 0) times.push_back(stopwatch.milliseconds() - leftOut);
    }
  });
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

double timeLessTransfers(Context& context, int repeats, const Context::Work& run) {
  double transfers = 0;
  context.aroundTransfers = [&](const Context::Work& work) {
    context.synchronize();
    const Stopwatch stopwatch;
    work();
    context.synchronize();
    transfers += stopwatch.milliseconds();
  };
  const auto runAfresh = [&] {
    transfers = 0;
    run();
  };
  return medianMilliseconds(context, repeats, runAfresh, transfers);
}

BenchmarkResult benchmarkTransform(Context& context, Cache& cache, const TransformJob& job, int repeats) {
  // Earlier jobs' plans would count towards this one's peak.
  while (cache.dropOldest()) {
  }
  BenchmarkResult result{{runTransform(context, cache, job), context.takeRecord()}};
  const PlanSettings& settings = result.job.plan;
  if (settings.parts > 1) throw Error(code::outOfMemory, "a benchmark must fit the device's memory in one part");

  const TransformInputs& inputs = job.inputs;
  Problem problem = job.problem;
  problem.arithmetic = settings.geometry ? settings.geometry->arithmetic : Precision::float64;
  const Range allNodes{0, problem.nodes};
  const Nodes nodes = inputs.nodes.load(context, allNodes);
  Plan plan(context, cache, problem, {"", [&] { return nodes; }});
  const auto weights = inputs.loadWeights(context, cache, allNodes, plan.arithmetic());
  const Buffer input = inputs.loadData(context, {0, problem.batch}, allNodes, plan.choice());
  const int64_t outputs = problem.batch * (inputs.forward() ? problem.nodes : inputs.modeCount());
  const Buffer output = context.allocate(outputs * complexBytes(plan.arithmetic()));

  const auto execute = [&] {
    if (inputs.forward()) return plan.forward(input.data(), output.data(), problem.batch, job.convention);
    plan.adjoint(input.data(), weights->data(), output.data(), problem.batch, job.convention);
  };
  const auto executeWithNodes = [&] {
    plan.setNodes(nodes);
    execute();
  };
  result.executeMilliseconds = medianMilliseconds(context, repeats, execute);
  result.withNodesMilliseconds = medianMilliseconds(context, repeats, executeWithNodes);

  context.takeRecord();
  executeWithNodes();
  for (const auto& [step, time] : context.takeRecord().milliseconds) result.job.record.milliseconds[step] = time;
  return result;
}

}  // namespace

BenchmarkResult benchmarkJob(Context& context, Cache& cache, const Request& request, int repeats) {
  std::optional<TransformJob> transform;
  if (const auto* forward = std::get_if<ForwardRequest>(&request)) transform.emplace(context, cache, *forward);
  if (const auto* adjoint = std::get_if<AdjointRequest>(&request)) transform.emplace(context, cache, *adjoint);
  if (transform && transform->inputs.isPlain()) return benchmarkTransform(context, cache, *transform, repeats);
  JobResult job = runJob(context, cache, request);
  const auto again = [&] { runJob(context, cache, request); };
  const double time = std::holds_alternative<PeriodogramRequest>(request) ? medianMilliseconds(context, repeats, again)
                                                                          : timeLessTransfers(context, repeats, again);
  return {std::move(job), time, time};
}

}  // namespace cunfft
