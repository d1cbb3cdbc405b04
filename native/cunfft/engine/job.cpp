#include "cunfft/engine/job.h"

namespace cunfft {

JobResult runJob(Context& context, Cache& cache, const Request& request) {
  Result result = std::visit([&](const auto& each) { return run(context, cache, each); }, request);
  return {std::move(result), context.takeRecord()};
}

}  // namespace cunfft
