#include "cunfft/operations/radio/exact.h"
#include "cunfft/operations/requests_generated.h"

namespace cunfft {
namespace {

template <class RadioRequest>
RadioTask openTask(const RadioRequest& request, const std::optional<Source>& visibilities,
                   const std::optional<Source>& model, const Output& output) {
  const Sky sky{{request.modes[0], request.modes[1]},
                {request.pixelSize[0], request.pixelSize[1]},
                {request.center[0], request.center[1]},
                request.wTerm,
                request.divideByN};
  const ObservationSources sources{.uvw = request.inputs.uvw,
                                   .channels = request.inputs.channels,
                                   .visibilities = visibilities,
                                   .weights = request.inputs.weights,
                                   .flags = request.inputs.flags,
                                   .batch = request.batch,
                                   .uvwSigns = request.uvwSigns,
                                   .longBaselines = request.longBaselines};
  RadioTask task{.sky = sky, .observation = {sources, sky}, .output = output, .batch = request.batch};
  if (model) task.model.emplace(*model).expectSize(request.batch * sky.count());
  return task;
}

Record reportOf(const Survey& survey, const SkyExtent& extent) {
  const std::span sums(survey.weightSums);
  Record report = {{"weightSums", Json::listOf(sums.first(std::min(sums.size(), maxReportedSteps)))}};
  if (survey.longBaselines > 0) report.emplace_back("longBaselines", survey.longBaselines);
  if (extent.pixelsBeyondHorizon > 0) report.emplace_back("pixelsBeyondHorizon", extent.pixelsBeyondHorizon);
  return report;
}

template <class RadioRequest>
Result runTask(Context& context, Cache& /*cache*/, const RadioTask& task, const RadioRequest& request) {
  Result result{.report = reportOf(task.observation.survey(context), extentOf(task.sky))};
  result.plan.parts = runExactly(context, task);
  if (request.verify > 0) {
    context.unrecorded(
        [&] { result.report.emplace_back("measuredError", measureError(context, task, *request.verify)); });
  }
  return result;
}

}  // namespace

Result run(Context& context, Cache& cache, const ImageRequest& request) {
  const bool isPsf = request.psf.value_or(false);
  RadioTask task = openTask(request, isPsf ? std::nullopt : request.inputs.visibilities, request.inputs.model,
                            {request.outputs.image, request.precision, Values::real});
  task.isPsf = isPsf;
  return runTask(context, cache, task, request);
}

Result run(Context& context, Cache& cache, const PredictRequest& request) {
  const Output output{request.outputs.visibilities, request.precision};
  return runTask(context, cache, openTask(request, std::nullopt, request.inputs.image, output), request);
}

}  // namespace cunfft
