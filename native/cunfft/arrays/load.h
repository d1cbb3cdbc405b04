#pragma once

#include <optional>

#include "cunfft/arrays/array_reader.h"
#include "cunfft/arrays/block.h"
#include "cunfft/device/context.h"
#include "cunfft/device/nodes.h"

namespace cunfft {

/// Copies a block to the device, refusing NaN and infinity.
/// In float32 it throws NeedsDouble for a row so large or small that sums of it could leave a float's range.
Buffer loadValues(Context& context, const ArrayReader& array, const Block& block, Values values, Precision precision);

/// What a request says of its nodes' period. If it says nothing, they are cycles and must lie within one period.
struct NodeUnits {
  std::optional<Units> name;
  /// In place of a name: the period of each column.
  std::optional<std::vector<double>> lengths;

  bool areStated() const { return name || lengths; }
  Period periodOf(int column, int64_t modes) const;
};

/// The caller's array of nodes, with what is needed to read it.
class NodeArray {
 public:
  /// `modes` has an entry for each column.
  NodeArray(const Source& source, const std::vector<int64_t>& modes, const NodeUnits& units);

  NodeArray part(Range nodes) const;
  /// Names the nodes, as they are read for these modes and units, for the cache. Empty if the source has no id.
  std::string key() const;

  int64_t count() const { return reader_.size() / layout_.rowLength; }
  size_t bytesPerNode() const { return layout_.rowLength * realBytes(layout_.precision); }
  /// Of the axes with more than one mode.
  int dims() const { return dims_; }
  const Shape& modes() const { return modes_; }

  Nodes load(Context& context, Range nodes) const;
  Nodes loadPicked(Context& context, const std::vector<int64_t>& nodes) const;
  /// Some nodes, for use on the host. The view points into `storage`.
  NodeView pick(const std::vector<int64_t>& nodes, std::vector<double>& storage) const;

 private:
  ArrayReader reader_;
  bool checksRange_;
  std::string unitsKey_;
  int dims_ = 0;
  Shape modes_ = {1, 1, 1};
  NodeView layout_;
};

}  // namespace cunfft
