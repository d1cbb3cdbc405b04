#pragma once

// A sweep fits one curve at a run of frequencies: in floats to screen them, or in doubles for a whole spectrum. The run
// is cut into as many stretches as a SIMD vector has lanes. A point falls on the same cells with the same taps in every
// stretch, and only its phase differs, so the spreading, the FFTs and the fits all work on whole vectors, and on grids
// that stay in the cache.

#include <map>

#include "cunfft/operations/periodogram/contenders.h"
#include "cunfft/operations/periodogram/lane_fft_cpu.h"

namespace cunfft {

/// What the sweeps of one grid size and one window share.
template <class Real>
struct SweepTables {
  static constexpr int widest = sizeof(Real) == 4 ? widestSweepWindow : Taps<double>::maxPolynomialWidth;
  /// Windows reach past a grid's end, and are folded back before its FFT. The odd length spreads the grids over the
  /// cache.
  static constexpr int64_t spareCells = widest + 1;

  SweepTables(int64_t cells, std::shared_ptr<const Window> window);

  int64_t pitch() const { return cells + spareCells; }

  int64_t cells;
  std::shared_ptr<const Window> window;
  LaneFft<Real> fft;
  /// Each tap's polynomial in a node's offset, highest power first, as its even part and its odd part.
  Real evenTerms[Taps<double>::maxTerms][widest] = {};
  Real oddTerms[Taps<double>::maxTerms][widest] = {};

  /// The modes within the window's band, in the order in which the FFT leaves them.
  struct Mode {
    int32_t place;
    int32_t frequency;
    Real rollOff;
  };
  std::vector<Mode> modes;
};

template <class Real>
struct Sweep {
  int32_t curve;
  const SweepTables<Real>* tables;
  /// Of the first lane. Each other lane's follow on.
  Range indices;
};

/// A point's phases for the first harmonic, in fixed point.
template <class Real>
struct SweepNode {
  /// From one frequency to the next.
  uint64_t perStep;
  /// At the first lane's middle frequency, and from one lane to the next.
  BitsOf<Real> atMiddle;
  BitsOf<Real> perLane;
};

/// Where a sweep's arrays lie in its scratch, after its grids.
template <class Real>
struct SweepScratch {
  /// Twice the alignment of the scratch, which is what a complex pack's type asks for.
  static constexpr size_t alignment = 128;

  SweepScratch(const Curve& curve, int harmonics, int64_t cells) {
    const size_t cellBytes = 2 * chosenSimd().vectorBytes;
    fits = sumCount(curve, harmonics) * (cells + SweepTables<Real>::spareCells) * cellBytes;
    nodes = fits + cells * cellBytes;
    bytes = nodes + curve.points.count * sizeof(SweepNode<Real>) + alignment;
  }

  size_t fits;
  size_t nodes;
  size_t bytes;
};

/// How one curve is swept.
struct SweepLayout {
  int64_t cells = 0;
  std::shared_ptr<const Window> window;
  int64_t sweeps = 0;
  /// The frequencies of one lane of one sweep.
  int64_t stretch = 0;
  /// On one thread. It is infinite if the curve cannot be swept.
  double seconds = INFINITY;
};

/// The same for a curve's spectrum by `FastPowers`, and for some fits at single frequencies.
double fastPowersSeconds(const Curve& curve, int harmonics);
double fitSeconds(const Curve& curve, int harmonics, int64_t fits);

/// Lays out curves' sweeps, and runs them in rounds.
template <class Real>
class SweepRound {
 public:
  /// The `windows` are in the order of their oversampling.
  SweepRound(Context& context, const CurveBatch& batch, MemoryBudget budget,
             std::vector<std::shared_ptr<const Window>> windows)
      : context_(context), batch_(batch), budget_(budget), windows_(std::move(windows)) {}

  SweepLayout layoutOf(const Curve& curve) const;
  void add(int32_t curve, const SweepLayout& layout);

  /// Curve by curve.
  const std::vector<Sweep<Real>>& sweeps() const { return sweeps_; }
  double seconds() const { return seconds_; }
  /// Of the last curve.
  const std::optional<Geometry>& geometry() const { return geometry_; }

  /// Calls `body` for the index of each sweep on the threads, with a scratch for it.
  void run(const std::function<void(int64_t sweep, std::byte* scratch)>& body) const;
  void clear();

 private:
  Context& context_;
  const CurveBatch& batch_;
  MemoryBudget budget_;
  std::vector<std::shared_ptr<const Window>> windows_;
  std::map<std::pair<int64_t, const Window*>, SweepTables<Real>> tables_;
  std::vector<Sweep<Real>> sweeps_;
  double seconds_ = 0;
  size_t scratchBytes_ = 0;
  std::optional<Geometry> geometry_;
};

}  // namespace cunfft
