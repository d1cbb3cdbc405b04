// Generated from src/spec by `npm run generate`. Do not edit.
// clang-format off
#pragma once

#include <array>
#include <cstddef>

namespace cunfft {

enum class Precision { float32, float64 };
constexpr std::array<const char*, 2> namesOf(Precision) { return {"single", "double"}; }

enum class Units { cycles, radians, pixels };
constexpr std::array<const char*, 3> namesOf(Units) { return {"cycles", "radians", "pixels"}; }

enum class ModeOrder { centered, fft };
constexpr std::array<const char*, 2> namesOf(ModeOrder) { return {"centered", "fft"}; }

enum class Method { fast, direct };
constexpr std::array<const char*, 2> namesOf(Method) { return {"fast", "direct"}; }

enum class Normalization { standard, model, log, psd };
constexpr std::array<const char*, 4> namesOf(Normalization) { return {"standard", "model", "log", "psd"}; }

enum class LongBaselines { refuse, omit, keep };
constexpr std::array<const char*, 3> namesOf(LongBaselines) { return {"refuse", "omit", "keep"}; }

enum class PenaltyKind { wavelet, tv };
constexpr std::array<const char*, 2> namesOf(PenaltyKind) { return {"wavelet", "tv"}; }

constexpr double toleranceFloor(Precision output) { return output == Precision::float32 ? 1e-7 : 1e-13; }

/// The longest lists in a job's report.
inline constexpr size_t maxReportedCurves = 100;
inline constexpr size_t maxReportedSteps = 1000;

}  // namespace cunfft
