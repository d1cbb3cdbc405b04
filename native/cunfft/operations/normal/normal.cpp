#include "cunfft/arrays/store.h"
#include "cunfft/operations/encoding.h"
#include "cunfft/operations/requests_generated.h"

namespace cunfft {
namespace {

/// Toeplitz's entries are this much more exact than the result has to be.
constexpr double toeplitzMargin = 10;

Result runIn(Context& context, Cache& cache, const NormalRequest& request, const TransformInputs& inputs,
             Precision precision) {
  Problem problem = inputs.describe(context, cache, request);
  const double tolerance = problem.tolerance;
  // Two transforms share the tolerance.
  problem.tolerance = std::max(tolerance / 2, toleranceFloor(Precision::float64));
  problem.output = Precision::float64;
  problem.arithmetic = precision;
  // The samples stay in sorted order.
  problem.inRuns = true;
  const auto bears = [&](double error, const auto& /*norm*/) { return error <= tolerance / 2; };
  const Usage usage{.name = "the normal operator of one image",
                    .imageCopies = 2,
                    .transforms = false,
                    .toeplitz = ToeplitzTerms{tolerance / toeplitzMargin, 1, bears}};

  const auto runPart = [&](const Encoding::Part& part) {
    context.progress.expect(part.count);
    const Block block = inputs.modesBlock(part.images);
    const Buffer images = loadValues(context, inputs.data, block, Values::complex, precision);
    const Buffer result = context.allocate(images.bytes());
    part.encoding.normal().applyNormal(images.data(), result.data(), part.rows);
    storeValues(context, result.data(), precision, block, {request.outputs.coefficients, request.precision});
    context.progress(part.index + 1, part.count);
  };
  return Encoding::forEachPart(context, cache, inputs, problem, {request.sign, request.modeOrder}, usage, runPart);
}

}  // namespace

Result run(Context& context, Cache& cache, const NormalRequest& request) {
  const TransformInputs inputs(request, Direction::forward, request.inputs.coefficients);
  return wideningIfNeeded(imagePrecision(request.precision, request.tolerance.value_or(0)),
                          [&](Precision precision) { return runIn(context, cache, request, inputs, precision); });
}

}  // namespace cunfft
