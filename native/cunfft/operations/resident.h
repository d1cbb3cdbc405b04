#pragma once

#include "cunfft/arrays/load.h"
#include "cunfft/plan/cache.h"

namespace cunfft {

/// `loadValues` for an input that loops repeat. If its source has an id, the values stay on the device, in the cache,
/// and other jobs share them. So nobody may write to them.
inline std::shared_ptr<const Buffer> loadResident(Context& context, Cache& cache, const ArrayReader& array,
                                                  const Block& block, Values values, Precision precision) {
  const std::string name = key("resident", block.rows.first, block.rows.count, block.columns.first, block.columns.count,
                               block.rowLength, int(values), int(precision), array.key());
  if (auto known = cache.find<Buffer>(name)) return known;
  const auto loaded = std::make_shared<Buffer>(loadValues(context, array, block, values, precision));
  if (!array.key().empty()) cache.keep(name, loaded, loaded->bytes());
  return loaded;
}

}  // namespace cunfft
