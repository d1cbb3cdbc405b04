#pragma once

#include <array>
#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace cunfft {

enum class Step { load, plan, copyIn, sort, rollOff, fft, convolution, copyOut, store };

inline constexpr std::array stepNames = {"load", "plan",        "copyIn",  "sort", "rollOff",
                                         "fft",  "convolution", "copyOut", "store"};

struct Launch {
  std::string kernel;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  size_t sharedBytes;
  /// Of all launches of this shape. Known under DEBUG, which waits for each.
  double milliseconds = 0;

  bool sameShape(const Launch& other) const {
    return kernel == other.kernel && grid == other.grid && block == other.block && sharedBytes == other.sharedBytes;
  }
};

/// What a device noted while it ran a job.
struct JobRecord {
  std::map<Step, double> milliseconds;
  std::vector<Launch> launches;
  size_t peakBytes = 0;
  /// How long the job had the device to itself.
  double computeMilliseconds = 0;
};

class Stopwatch {
 public:
  double milliseconds() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace cunfft
