// The sums as they are defined, term by term, in double precision.

#include "cunfft/device/rows.h"
#include "cunfft/operations/error_estimate.h"
#include "cunfft/operations/memory_budget.h"
#include "cunfft/operations/radio/exact.h"

namespace cunfft {
namespace {

using Value = Complex<double>;

/// Between checks for cancellation.
constexpr double sliceSeconds = 0.1;
/// A visibility's weight, its value, its prediction and its share of a baseline.
constexpr double bytesPerVisibility = 64;

struct Total {
  Value value = {0, 0};
  CUNFFT_PORTABLE Total merged(Total other) const { return {value + other.value}; }
};

/// The outputs to compute: those in a list in the device's memory, or else the first `count`.
struct Picks {
  int64_t count;
  const int64_t* list = nullptr;

  CUNFFT_PORTABLE int64_t operator[](int64_t index) const { return list ? list[index] : index; }
};

/// Calls `finish(output, sum)` on the device, with the sum of `term(output, index)` over `length` indices.
template <class Term, class Finish>
void sumInSlices(Context& context, int64_t outputs, int64_t length, Term term, Finish finish) {
  const double secondsEach = context.device.secondsPerTerm() * static_cast<double>(length + 1);
  for (const Range slice : Split{outputs, static_cast<int64_t>(std::clamp(sliceSeconds / secondsEach, 1.0, 1e9))}) {
    context.checkCanceled(static_cast<double>(slice.first) / static_cast<double>(outputs));
    const int64_t first = slice.first;
    const auto shiftedTerm = [=] CUNFFT_PORTABLE(int64_t row, int64_t index) {
      return Total{term(first + row, index)};
    };
    const auto shiftedFinish = [=] CUNFFT_PORTABLE(int64_t row, Total total) { finish(first + row, total.value); };
    context.time(Step::convolution,
                 [&] { reduceRows<Total>(context, "radioSum", slice.count, length, shiftedTerm, shiftedFinish); });
    context.synchronize();
  }
}

/// One pixel's factor in the image of one visibility.
CUNFFT_PORTABLE Value response(const Sky& sky, int64_t pixel, const Uvw& uvw) {
  const int64_t row = pixel / sky.pixels[1];
  const int64_t column = pixel - row * sky.pixels[1];
  const Bearing bearing = sky.bearing(row, column);
  return unitPhasor(uvw.cyclesAt(sky.cosine(0, row), sky.cosine(1, column), bearing.height)) * bearing.gain;
}

/// Adds `factor` times the weighted prediction to `values`, which has an entry for each pick.
void addPrediction(Context& context, Sky sky, Baselines baselines, const double* model, const double* weights,
                   Picks picks, double factor, Value* values) {
  const auto term = [=] CUNFFT_PORTABLE(int64_t pick, int64_t pixel) {
    if (model[pixel] == 0 || weights[picks[pick]] == 0) return Value{0, 0};
    return response(sky, pixel, baselines.at(picks[pick])).conjugate() * model[pixel];
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t pick, Value sum) {
    values[pick] += sum * (factor * weights[picks[pick]]);
  };
  sumInSlices(context, picks.count, sky.count(), term, finish);
}

/// Adds to `pixels`, which has an entry for each pick, `stride` apart.
void addImage(Context& context, Sky sky, Baselines baselines, const Value* weighted, bool isPsf, Picks picks,
              double* pixels, int stride) {
  const int64_t middleRow = sky.pixels[0] / 2;
  const double middleHeight = sky.bearing(middleRow, sky.pixels[1] / 2).height;
  const auto term = [=] CUNFFT_PORTABLE(int64_t pick, int64_t visibility) {
    Value value = weighted[visibility];
    if (value.re == 0 && value.im == 0) return value;
    const Uvw uvw = baselines.at(visibility);
    if (isPsf) value = value * unitPhasor(-uvw.cyclesAt(sky.center[0], sky.center[1], middleHeight));
    return value * response(sky, picks[pick], uvw);
  };
  const auto finish = [=] CUNFFT_PORTABLE(int64_t pick, Value sum) { pixels[pick * stride] += sum.re; };
  sumInSlices(context, picks.count, baselines.count(), term, finish);
}

/// The exact sums of one item, over a part of the rows at a time.
class ExactItem {
 public:
  ExactItem(Context& context, const RadioTask& task, int64_t item) : context_(context), task_(task), item_(item) {
    if (task.model) model_ = task.loadModel(context, item, Precision::float64);
  }

  static Split rowParts(const Device& device, const RadioTask& task) {
    const MemoryBudget budget(device);
    const double imageBytes = 2 * sizeof(double) * static_cast<double>(task.sky.count());
    budget.require(imageBytes, "modes", "an image of this size");
    const auto channels = static_cast<double>(task.observation.channels());
    return budget.less(imageBytes).split(task.observation.rows(), bytesPerVisibility * channels);
  }

  /// The picks count from the first of these rows.
  void predict(Range rows, Picks picks, double factor, Value* values) const {
    const LoadedBaselines baselines = task_.observation.loadBaselines(context_, rows);
    const Buffer weights =
        task_.observation.loadWeights(context_, item_, task_.observation.visibilitiesOf(rows), Precision::float64);
    addPrediction(context_, task_.sky, baselines.view, model_.data<double>(), weights.data<double>(), picks, factor,
                  values);
  }

  void image(Picks picks, double* pixels, int stride) const {
    for (const Range rows : rowParts(context_.device, task_)) {
      const Range visibilities = task_.observation.visibilitiesOf(rows);
      const Buffer weighted = task_.observation.loadWeighted(context_, item_, visibilities, Precision::float64);
      if (task_.model) predict(rows, {visibilities.count}, -1, weighted.data<Value>());
      const LoadedBaselines baselines = task_.observation.loadBaselines(context_, rows);
      addImage(context_, task_.sky, baselines.view, weighted.data<Value>(), task_.isPsf, picks, pixels, stride);
    }
  }

 private:
  Context& context_;
  const RadioTask& task_;
  int64_t item_;
  Buffer model_;
};

}  // namespace

int64_t runExactly(Context& context, const RadioTask& task) {
  const Split rowParts = ExactItem::rowParts(context.device, task);
  context.checkMaySplit(rowParts.parts());
  context.progress.expect(task.batch);
  for (int64_t item = 0; item < task.batch; ++item) {
    const ExactItem sums(context, task, item);
    const auto store = [&](const Buffer& values, Range outputs) {
      storeValues(context, values.data(), Precision::float64, {{item, 1}, outputs, task.outputs()}, task.output);
    };
    if (task.makesImages()) {
      const Buffer pixels = zeros(context, task.sky.count() * sizeof(double));
      sums.image({task.sky.count()}, pixels.data<double>(), 1);
      store(pixels, {0, task.sky.count()});
    } else {
      for (const Range rows : rowParts) {
        const Range visibilities = task.observation.visibilitiesOf(rows);
        const Buffer values = zeros(context, visibilities.count * sizeof(Value));
        sums.predict(rows, {visibilities.count}, 1, values.data<Value>());
        store(values, visibilities);
      }
    }
    context.progress(item + 1, task.batch);
  }
  return std::max<int64_t>(1, rowParts.parts());
}

double measureError(Context& context, const RadioTask& task, int64_t wanted) {
  ErrorEstimate estimate(context, task.output, task.batch, task.outputs(), wanted);
  const int64_t channels = task.observation.channels();
  for (auto& [item, probes] : estimate.probes) {
    const ExactItem sums(context, task, item);
    const std::vector<int64_t>& outputs = probes.outputs;
    probes.add(context, [&](void* values) {
      context.clear(values, outputs.size() * sizeof(Value));
      if (task.makesImages()) {
        const Buffer list = context.copyOf(outputs);
        return sums.image({std::ssize(outputs), list.data<int64_t>()}, static_cast<double*>(values), 2);
      }
      for (size_t probe = 0; probe < outputs.size(); ++probe) {
        const Buffer channel = context.copyOf(std::vector{outputs[probe] % channels});
        sums.predict({outputs[probe] / channels, 1}, {1, channel.data<int64_t>()}, 1,
                     static_cast<Value*>(values) + probe);
      }
    });
  }
  return estimate.relativeError();
}

}  // namespace cunfft
