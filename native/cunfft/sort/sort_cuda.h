#pragma once

#include "cunfft/device/context_cuda.h"
#include "cunfft/nodes/node_view.h"
#include "cunfft/sort/tiling_cuda.h"

namespace cunfft {

/// Sorted nodes as kernels see them.
struct SortedView {
  const Item* items;
  int64_t itemCount;
  int64_t nodeCount;
  /// Each sorted node's place in the caller's order.
  uint32_t* order;
  /// By word, then axis.
  std::array<std::array<uint32_t*, maxDims>, 2> positions;
};

class SortedNodes {
 public:
  SortedNodes(CudaContext& context, const Tiling& tiling, const NodeView& nodes);

  const SortedView& view() const { return view_; }
  /// The most nodes in one layer of one segment.
  int64_t fullestLayer() const { return summary_.fullestLayer; }
  size_t bytes() const { return items_.bytes() + order_.bytes() + positions_.bytes(); }

  /// What sorting holds at its peak.
  static size_t bytesFor(const Tiling& tiling, int64_t nodes);

  struct Summary {
    uint32_t items;
    uint32_t fullestLayer;
  };

 private:
  Buffer order_;
  Buffer positions_;
  Buffer items_;
  Summary summary_{};
  SortedView view_{};
};

}  // namespace cunfft
