#pragma once

#include <memory>

#include "cunfft/device/buffer.h"
#include "cunfft/nodes/node_view.h"

namespace cunfft {

/// Nodes in a device's memory. Whoever needs them later keeps a copy of this.
struct Nodes {
  NodeView view;
  std::shared_ptr<const Buffer> storage;
};

}  // namespace cunfft
