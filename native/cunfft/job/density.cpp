#include "cunfft/job/density.h"

#include "cunfft/solve/density.h"
#include "cunfft/solve/room.h"

namespace cunfft {
namespace {

/// Far more than sums in double can lose to the weights.
constexpr int64_t safeAdditions = int64_t{1} << 40;

}  // namespace

JobResult runDensity(Context& context, const DensityRequest& request) {
  Device& device = context.device;
  const NodeArray array(request.nodes, request.modes, request.units);
  const int64_t count = array.count();
  if (count > maxPlanNodes) {
    throw Error(code::invalidInput, text("inputs.nodes: expected at most ", maxPlanNodes, " nodes, got ", count),
                "inputs.nodes");
  }
  const char* const what = "finding the density of these nodes";
  requireRoom(device, 16 * countOf(array.modes()), "modes", what);
  const Geometry geometry = densityGeometry(array.dims(), array.modes());
  const Workload workload{count, 1, safeAdditions};
  const bool smooths = array.dims() > 0 && count > 0;
  const Cost cost = smooths ? device.estimate(geometry, workload) : Cost{};
  const double gridBytes = smooths ? 16.0 * static_cast<double>(device.stridesOf(geometry).vectorPitch) : 0;
  const auto nodeBytes = static_cast<double>(cost.nodeBytes + count * (array.bytesPerNode() + 24));
  requireRoom(device, gridBytes + nodeBytes, gridBytes > nodeBytes ? "modes" : "inputs.nodes", what);

  JobResult result;
  std::unique_ptr<Gridder> gridder;
  Nodes nodes;
  context.transfer([&] { nodes = array.load(device, {0, count}); });
  if (smooths) {
    device.timeOnHost(Step::plan, [&] { gridder = device.makeGridder(geometry, workload); });
    device.time(Step::sort, [&] { gridder->setNodes(nodes); });
    result.settings = {geometry, gridder->name()};
  }
  const Buffer weights = densityWeights(device, geometry, gridder.get(), count, request.iterations, [&](int64_t done) {
    device.synchronize();
    context.progress(done, request.iterations);
  });
  context.transfer([&] {
    storeValues(device, weights.data(), Precision::float64, Block::ofRow({0, count}), Values::real, request.output);
  });
  result.record = device.takeRecord();
  return result;
}

}  // namespace cunfft
