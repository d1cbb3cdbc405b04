// A block takes one row of frequencies, and a thread one frequency k ≥ 0 in it. It writes mode k, and its conjugate to
// -k.

#include "cunfft/device/intrinsics_cuda.cuh"
#include "cunfft/fft/unfold_cuda.h"
#include "cunfft/nodes/period.h"

namespace cunfft {
namespace {

struct Unfolding {
  PackedSpectrum spectrum;
  int dims;
  Shape modes;
  int packedCells;
  Convention convention;
  /// The frequencies from -(modes / 2) to modes / 2 on the slow axes; in 2D the second has one.
  std::array<uint32_t, 2> extent;
  uint32_t rows;
};

/// A row's place in the packed spectrum, and in the modes, where the highest frequency of an even axis has none.
struct Row {
  int64_t packed = 0;
  int64_t mode = 0;
  bool kept = true;
};

__device__ Row rowAt(const Unfolding& work, uint32_t vector, const int (&frequencies)[2], int side) {
  Row row{vector * work.spectrum.vectorStride, vector};
  for (int axis = 0; axis < 2; ++axis) {
    if (axis == work.dims - 1) break;
    const int frequency = side * frequencies[axis];
    const int half = work.packedCells / 2;
    const int64_t index =
        axis == work.dims - 2 ? frequency + (frequency < 0 ? half : 0) : frequency + work.modes[axis] / 2;
    row.packed += index * work.spectrum.strides[axis];
    row.mode = row.mode * work.modes[axis] + indexOfFrequency(frequency, work.modes[axis], work.convention.order);
    row.kept &= 2 * frequency < work.modes[axis];
  }
  return row;
}

template <class Real>
__global__ void unfoldKernel(const __grid_constant__ Unfolding work, Complex<Real>* modes) {
  const auto length = static_cast<int>(work.modes[work.dims - 1]);
  const auto* zeroFrequency = static_cast<const Complex<Real>*>(work.spectrum.values) + length / 2;
  for (int64_t index = blockIndex(); index < work.rows; index += blockCount()) {
    const uint32_t plane = static_cast<uint32_t>(index) / work.extent[1];
    const int frequencies[] = {static_cast<int>(plane % work.extent[0] - work.extent[0] / 2),
                               static_cast<int>(static_cast<uint32_t>(index) % work.extent[1] - work.extent[1] / 2)};
    const Row here = rowAt(work, plane / work.extent[0], frequencies, 1);
    const Row mirror = rowAt(work, plane / work.extent[0], frequencies, -1);
    const int packedFrequency = work.dims == 2 ? frequencies[0] : frequencies[1];
    const Real scale = static_cast<const Real*>(work.spectrum.rollOff)[abs(packedFrequency)] / 2;
    // The odd rows lie one cell on, and came in times i.
    const Complex<double> twiddle = unitPhasor(-0.25 - static_cast<double>(packedFrequency) / work.packedCells);
    const Complex<Real> oddFactor = {static_cast<Real>(twiddle.re), static_cast<Real>(twiddle.im)};

#pragma unroll 4
    for (int frequency = threadIdx.x; frequency <= length / 2; frequency += blockDim.x) {
      const Complex<Real> direct = readOnly(zeroFrequency + here.packed + frequency);
      const Complex<Real> reflected = readOnly(zeroFrequency + mirror.packed - frequency).conjugate();
      Complex<Real> mode = (direct + reflected + (direct - reflected) * oddFactor) * scale;
      if (work.convention.sign > 0) mode = mode.conjugate();
      const ModeOrder order = work.convention.order;
      if (here.kept && 2 * frequency < length)
        modes[here.mode * length + indexOfFrequency(frequency, length, order)] = mode;
      if (mirror.kept && frequency > 0)
        modes[mirror.mode * length + indexOfFrequency(-frequency, length, order)] = mode.conjugate();
    }
  }
}

}  // namespace

void unfoldSpectrum(CudaContext& context, const Geometry& geometry, const PackedSpectrum& spectrum, void* modes,
                    int vectors, Convention convention) {
  const int dims = geometry.dims;
  Unfolding work{
      spectrum,
      dims,
      geometry.modes,
      static_cast<int>(geometry.grid[dims - 2]),
      convention,
      {static_cast<uint32_t>(geometry.modes[0] | 1), static_cast<uint32_t>(dims == 3 ? geometry.modes[1] | 1 : 1)}};
  work.rows = vectors * work.extent[0] * work.extent[1];
  // A few frequencies for each thread, to pay for the row's setup.
  const int64_t threads =
      std::min<int64_t>({ceilDiv(geometry.modes[dims - 1], 256) * 32, 256, context.gpu.maxLineThreads()});
  withReal(geometry.arithmetic, [&]<class Real>(Real) {
    context.launch("unfoldSpectrum", unfoldKernel<Real>, {work.rows, dim3(threads)}, work,
                   static_cast<Complex<Real>*>(modes));
  });
}

}  // namespace cunfft
