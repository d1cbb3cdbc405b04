#pragma once

#include "cunfft/device/context.h"
#include "cunfft/grid/geometry.h"

namespace cunfft {

/// Moves values between the grids and the modes: the FFT, with the roll-off. It times its own steps.
///
///   toModes:  modes[k] = rollOff(k / n) · Σ_l grid[l] · exp(sign · 2πi k·l / n)
///   toGrids:  grid[l]  = Σ_k rollOff(k / n) · modes[k] · exp(sign · 2πi k·l / n)
class Fourier {
 public:
  virtual ~Fourier() = default;

  virtual size_t gridBytes(int vectors) const = 0;
  /// May destroy the grids.
  virtual void toModes(Context& context, void* grids, void* modes, int vectors, Convention convention) = 0;
  virtual void toGrids(Context& context, const void* modes, void* grids, int vectors, Convention convention) = 0;
  /// The same for one 2D grid of which only some rows count: the others hold zeros, or will not be read.
  /// A back end may skip them.
  virtual void usedRowsToModes(Context& context, void* grid, void* modes, Convention convention,
                               const std::vector<bool>& /*isUsed*/) {
    toModes(context, grid, modes, 1, convention);
  }
  virtual void toUsedRows(Context& context, const void* modes, void* grid, Convention convention,
                          const std::vector<bool>& /*isUsed*/) {
    toGrids(context, modes, grid, 1, convention);
  }
  /// The device's memory that it keeps between calls.
  virtual size_t bytes() const = 0;
};

}  // namespace cunfft
