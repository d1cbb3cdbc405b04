#pragma once

// A back end's answers to the planner, and its stages. Each addon links one back end, which defines these.

#include "cunfft/convolution/gridder.h"
#include "cunfft/fft/fourier.h"

namespace cunfft {

/// A back end's forecast for one geometry.
struct Cost {
  /// To sort the nodes once and transform the batch once, as a mean of the two directions.
  double seconds = 0;
  /// What the gridder holds while it sorts, apart from the caller's nodes.
  size_t nodeBytes = 0;
  /// The grid and workspace of one vector.
  size_t vectorBytes = 0;
  /// The part of that in which a repeatable job spreads, if not in the grid itself.
  size_t sumBytes = 0;
  /// How many vectors should go through the stages together.
  int vectorsPerPass = 1;
  /// Whether the gridder works out a node's taps once for several vectors.
  bool sharesTaps = false;
  /// How many times `vectorsPerPass` a filter should take, whose grids are all the memory that it needs.
  int passesPerFilter = 1;
  /// What a filter takes, as a share of the FFTs in both directions.
  double filterShare = 1;
};

/// Does once, when a device opens, what would otherwise slow its first job.
void warmUpBackend();

/// The grid sizes that this back end's FFT likes, from `least` up: the smallest first, and any worth a comparison.
std::vector<int64_t> gridSizes(int64_t least);
/// Whether it has kernels for this geometry with `realSamples` set.
bool takesRealSamples(const Device& device, const Geometry& geometry);
GridStrides stridesOf(const Geometry& geometry);
Cost estimateCost(const Device& device, const Geometry& geometry, const Workload& workload);

std::unique_ptr<Gridder> makeGridder(Context& context, const Geometry& geometry, const Workload& workload);
std::unique_ptr<Fourier> makeFourier(Context& context, const Geometry& geometry);

}  // namespace cunfft
