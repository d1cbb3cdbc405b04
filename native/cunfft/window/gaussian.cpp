#include "cunfft/window/quality.h"

namespace cunfft {

std::shared_ptr<const Window> gaussianWindow(const GaussianChoice& choice) {
  const double b = 2 * choice.oversampling * choice.cutOff / ((2 * choice.oversampling - 1) * pi);
  auto window = std::make_shared<Window>();
  window->oversampling = choice.oversampling;
  window->rollOff.polynomial[0] = b * pi * pi;

  auto& taps = window->taps;
  taps.kind = choice.fast ? WindowKind::fastGaussian : WindowKind::gaussian;
  taps.width = 2 * choice.cutOff + 2;
  taps.sharpness = 1 / b;
  taps.height = 1 / std::sqrt(pi * b);
  for (int tap = 0; tap < taps.width; ++tap) {
    const double distance = tap - (taps.width - 1) / 2.0;
    taps.centered[tap] = taps.height * std::exp(-distance * distance / b);
  }
  window->quality = measureQuality(*window);
  return window;
}

}  // namespace cunfft
