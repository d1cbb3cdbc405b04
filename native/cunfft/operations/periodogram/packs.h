#pragma once

// Arithmetic that is written once for a "pack": a plain number on a GPU, and a SIMD vector of them on the CPU.
// Highway's vectors cannot be device code, so these are the compiler's own. Nothing here compares vectors, since GCC
// does that lane by lane in code that is inlined into a wider instruction set.

#include <cstring>
#include <type_traits>

#include "cunfft/device/for_each.h"

#ifndef __CUDACC__
#include "cunfft/core/simd_cpu.h"
// Packs are passed only between functions that are inlined into one.
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

namespace cunfft {

template <class Number, int Lanes>
struct PackType {
#ifndef __CUDACC__
  using Type [[gnu::vector_size(Lanes * sizeof(Number))]] = Number;
#endif
};
template <class Number>
struct PackType<Number, 1> {
  using Type = Number;
};
template <class Number, int Lanes>
using PackOf = typename PackType<Number, Lanes>::Type;

template <class Pack>
CUNFFT_PORTABLE auto laneOf(const Pack& pack, [[maybe_unused]] int lane) {
  if constexpr (std::is_arithmetic_v<Pack>) {
    return pack;
  } else {
    return pack[lane];
  }
}

template <class Pack>
using NumberOf = decltype(laneOf(Pack{}, 0));
template <class Pack>
inline constexpr int laneCount = sizeof(Pack) / sizeof(NumberOf<Pack>);

/// The pack of `numberAt(lane)`.
template <class Pack, class NumberAt>
CUNFFT_PORTABLE Pack packOf(const NumberAt& numberAt) {
  NumberOf<Pack> numbers[laneCount<Pack>];
  for (int lane = 0; lane < laneCount<Pack>; ++lane) numbers[lane] = numberAt(lane);
  Pack pack;
  std::memcpy(&pack, numbers, sizeof(pack));
  return pack;
}

/// The pack that has one number in every lane. Where a pack meets a bare variable, GCC fills the lanes one by one.
template <class Pack, class Number>
CUNFFT_PORTABLE Pack filled(Number number) {
  return packOf<Pack>([&](int /*lane*/) { return static_cast<NumberOf<Pack>>(number); });
}

/// Lanes past the `available` numbers hold 0.
template <class Pack>
CUNFFT_PORTABLE Pack loadPack(const double* numbers, int64_t available) {
  if (available < laneCount<Pack>) return packOf<Pack>([&](int lane) { return lane < available ? numbers[lane] : 0; });
  return packOf<Pack>([&](int lane) { return numbers[lane]; });
}

template <class Pack>
CUNFFT_PORTABLE double sumOfLanes(Pack pack) {
  double sum = 0;
  for (int lane = 0; lane < laneCount<Pack>; ++lane) sum += laneOf(pack, lane);
  return sum;
}

/// left · right + addend, rounded once.
template <class Pack>
CUNFFT_PORTABLE Pack fused(Pack left, Pack right, Pack addend) {
  return packOf<Pack>(
      [&](int lane) { return std::fma(laneOf(left, lane), laneOf(right, lane), laneOf(addend, lane)); });
}

template <class Pack>
using BitsOf = PackOf<std::conditional_t<sizeof(NumberOf<Pack>) == 4, uint32_t, uint64_t>, laneCount<Pack>>;

template <class Target, class Source>
CUNFFT_PORTABLE Target withSameBits(Source source) {
  Target target;
  std::memcpy(&target, &source, sizeof(target));
  return target;
}

template <class Pack>
CUNFFT_PORTABLE Pack magnitude(Pack pack) {
  return withSameBits<Pack>(withSameBits<BitsOf<Pack>>(pack) & (~BitsOf<Pack>{} >> 1));
}

/// All ones in the lanes whose magnitude is above `limit`, or NaN.
template <class Pack>
CUNFFT_PORTABLE BitsOf<Pack> exceeds(Pack pack, double limit) {
  const auto room = withSameBits<BitsOf<Pack>>(filled<Pack>(limit)) - withSameBits<BitsOf<Pack>>(magnitude(pack));
  return 0 - (room >> (8 * sizeof(NumberOf<Pack>) - 1));
}

template <class Pack>
CUNFFT_PORTABLE Pack select(BitsOf<Pack> mask, Pack chosen, Pack other) {
  return withSameBits<Pack>((withSameBits<BitsOf<Pack>>(chosen) & mask) | (withSameBits<BitsOf<Pack>>(other) & ~mask));
}

/// For magnitudes below 2⁵¹, or 2²² in floats.
template <class Pack>
CUNFFT_PORTABLE Pack nearestWhole(Pack pack) {
  const Pack shift = filled<Pack>(sizeof(NumberOf<Pack>) == 4 ? 0x1.8p23 : 0x1.8p52);
  return (pack + shift) - shift;
}

/// 1/Order! − square/(Order + 2)! + …, as far as the lanes' type tells for angles up to π/2.
template <int Order, class Pack>
CUNFFT_PORTABLE Pack alternatingSeries(Pack square) {
  constexpr int lastOrder = sizeof(NumberOf<Pack>) == 4 ? 11 : 20;
  double factorial = 1;
  for (int factor = 2; factor <= Order; ++factor) factorial *= factor;
  if constexpr (Order >= lastOrder) {
    return filled<Pack>(1 / factorial);
  } else {
    return filled<Pack>(1 / factorial) - square * alternatingSeries<Order + 2>(square);
  }
}

/// exp(2πi · (cycles + correction)). The sine keeps its relative accuracy near each of its zeros.
template <class Pack>
CUNFFT_PORTABLE Complex<Pack> phasorOf(Pack cycles, Pack correction = Pack{}) {
  const Pack halves = nearestWhole(cycles + cycles) * filled<Pack>(0.5);
  const Pack oddHalf = halves - nearestWhole(halves);
  const Pack sign = 1 - 8 * oddHalf * oddHalf;
  const Pack angle = ((cycles - halves) + correction) * filled<Pack>(2 * pi);
  const Pack square = angle * angle;
  return {sign * alternatingSeries<0>(square), sign * angle * alternatingSeries<1>(square)};
}

#ifdef __CUDACC__

template <class Body>
void forEachWithPacks(Context& context, const char* name, int64_t count, const Body& body, int64_t /*grain*/) {
  forEach(context, name, count, [=] CUNFFT_PORTABLE(int64_t index) { body.template run<double>(index); });
}

inline int doubleLanes() { return 1; }

#else

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma"), gnu::flatten]] void runWithAvx512(const Work& work) {
  work.template operator()<64>();
}

template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void runWithAvx2(const Work& work) {
  work.template operator()<32>();
}
#endif

/// Calls `work<VectorBytes>()`, compiled for the processor's instruction set with all that it calls.
template <class Work>
void runWithSimd(const Work& work) {
#ifdef __x86_64__
  if (chosenSimd().vectorBytes == 64) return runWithAvx512(work);
  if (chosenSimd().vectorBytes == 32) return runWithAvx2(work);
#endif
  work.template operator()<16>();
}

/// With the narrowest vectors a pack is one double, so that the CPU can run the very code that a GPU does.
constexpr int doubleLanes(int vectorBytes) { return vectorBytes > 16 ? vectorBytes / 8 : 1; }
inline int doubleLanes() { return doubleLanes(chosenSimd().vectorBytes); }

/// Calls `body.run<Pack>(index)` for each index, with packs of `doubleLanes()` doubles. A CPU thread takes `grain`
/// indices at a time.
template <class Body>
void forEachWithPacks(Context& context, const char* name, int64_t count, const Body& body, int64_t grain) {
  const auto runPiece = [&](int64_t piece) {
    context.checkCanceled();
    runWithSimd([&]<int VectorBytes> {
      const Body own = body;
      for (int64_t index = piece * grain; index < std::min(count, (piece + 1) * grain); ++index) {
        own.template run<PackOf<double, doubleLanes(VectorBytes)>>(index);
      }
    });
  };
  forEach(context, name, ceilDiv(count, grain), runPiece, 1);
}

#endif

}  // namespace cunfft
