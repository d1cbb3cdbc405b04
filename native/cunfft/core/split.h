#pragma once

#include <algorithm>

#include "cunfft/core/types.h"

namespace cunfft {

/// Items cut into parts of `each`, of which the last may be shorter. A loop over it gives each part's range.
struct Split {
  int64_t total = 0;
  int64_t each = 1;

  int64_t parts() const { return ceilDiv(total, each); }
  Range operator[](int64_t part) const { return {part * each, std::min(each, total - part * each)}; }

  struct Iterator {
    const Split* split;
    int64_t part;

    Range operator*() const { return (*split)[part]; }
    void operator++() { ++part; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, parts()}; }
};

}  // namespace cunfft
