#include "cunfft/job/benchmark.h"

#include <algorithm>

#include "cunfft/core/error.h"

namespace cunfft {
namespace {

/// `work` may set `leftOut` to the part of its time that does not count.
double medianMilliseconds(Device& device, int repeats, const Device::Work& work, const double& leftOut = 0) {
  std::vector<double> times;
  device.unrecorded([&] {
    // The first run only warms up.
    for (int run = 0; run <= std::max(repeats, 1); ++run) {
      const Stopwatch stopwatch;
      work();
      device.synchronize();
      if (run > 0) times.push_back(stopwatch.milliseconds() - leftOut);
    }
  });
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace

double timeLessTransfers(Context& context, int repeats, const Device::Work& run) {
  double transfers = 0;
  context.transfer = [&](const Device::Work& work) {
    context.device.synchronize();
    const Stopwatch stopwatch;
    work();
    context.device.synchronize();
    transfers += stopwatch.milliseconds();
  };
  const auto runAfresh = [&] {
    transfers = 0;
    run();
  };
  return medianMilliseconds(context.device, repeats, runAfresh, transfers);
}

BenchmarkResult benchmarkTransform(Context& context, const TransformRequest& request, int repeats) {
  Device& device = context.device;
  // Earlier jobs' plans would count towards this one's peak.
  while (context.cache.dropOldest()) {
  }
  BenchmarkResult result{runTransform(context, request)};
  const PlanSettings& settings = result.job.settings;
  if (settings.parts > 1) throw Error(code::outOfMemory, "a benchmark must fit the device's memory in one part");

  const TransformInputs inputs(request);
  Problem problem = describeProblem(context, inputs);
  problem.arithmetic = settings.geometry ? settings.geometry->arithmetic : Precision::float64;
  const Range vectors{0, request.batch};
  const Range allNodes{0, problem.nodes};
  const Nodes nodes = inputs.nodes.load(device, allNodes);
  Plan plan(device, context.cache, problem, {"", [&] { return nodes; }});
  const Buffer weights = inputs.loadWeights(device, allNodes, plan.arithmetic());
  const Buffer input = inputs.loadData(device, vectors, allNodes, plan.choice());
  const int64_t outputs = request.batch * (inputs.forward() ? problem.nodes : inputs.modeCount());
  const Buffer output = device.allocate(outputs * complexBytes(plan.arithmetic()));

  const auto execute = [&] {
    if (inputs.forward()) return plan.forward(input.data(), output.data(), request.batch, request.convention);
    plan.adjoint(input.data(), weights.data(), output.data(), request.batch, request.convention);
  };
  const auto executeWithNodes = [&] {
    plan.setNodes(nodes);
    execute();
  };
  result.executeMilliseconds = medianMilliseconds(device, repeats, execute);
  result.withNodesMilliseconds = medianMilliseconds(device, repeats, executeWithNodes);

  device.takeRecord();
  executeWithNodes();
  for (const auto& [step, time] : device.takeRecord().milliseconds) result.job.record.milliseconds[step] = time;
  return result;
}

}  // namespace cunfft
