#pragma once

/// One vector register of numbers, on the vector extension of GCC and Clang.

#include <fewdim/types.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

namespace fewdim::detail {

#ifdef __AVX512F__
inline constexpr std::size_t register_bytes = 64;
#elifdef __AVX__
inline constexpr std::size_t register_bytes = 32;
#else
inline constexpr std::size_t register_bytes = 16;
#endif

/// Long double has no vector registers, so its pack is one number.
template <typename Real>
inline constexpr Index lanes = std::is_same_v<Real, long double> ? 1 : register_bytes / sizeof(Real);

template <typename Real, Index Lanes>
struct PackOf {
  using Type [[gnu::vector_size(Lanes * sizeof(Real))]] = Real;
};
template <typename Real>
struct PackOf<Real, 1> {
  using Type = Real;
};
template <typename Real, Index Lanes = lanes<Real>>
using Pack = PackOf<Real, Lanes>::Type;

/// `Lanes` numbers from memory, converted to `Real`.
template <typename Real, Index Lanes = lanes<Real>, typename Stored>
[[gnu::always_inline]] inline Pack<Real, Lanes> load(const Stored* from) {
  Pack<Stored, Lanes> stored;
  std::memcpy(&stored, from, sizeof stored);
  if constexpr (Lanes == 1) {
    return static_cast<Real>(stored);
  } else {
    return __builtin_convertvector(stored, Pack<Real, Lanes>);
  }
}

template <typename Real, typename Value>
[[gnu::always_inline]] inline void store(Real* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

/// Calls `step.operator()<Lanes>(i)` to cover 0, ..., size - 1: with whole packs, and then with single numbers.
template <typename Real, typename Step>
[[gnu::always_inline]] inline void for_each_pack(Index size, const Step& step) {
  Index i = 0;
  for (; i + lanes<Real> <= size; i += lanes<Real>) step.template operator()<lanes<Real>>(i);
  for (; i < size; ++i) step.template operator()<1>(i);
}

/// One in the last `count` lanes, and zero before them.
template <typename Real>
inline Pack<Real> last_lanes(Index count) {
  static constexpr auto ramp = [] {
    std::array<Real, 2 * lanes<Real>> values{};
    for (std::size_t i = lanes<Real>; i < values.size(); ++i) values[i] = 1;
    return values;
  }();
  return load<Real>(ramp.data() + count);
}

/// The sum of the lanes of each pack, as the first `Count` entries. Packs are folded in pairs, which takes far fewer
/// shuffles than one pack at a time.
template <typename Real, std::size_t Count, Index Width = lanes<Real>>
[[gnu::always_inline]] inline auto lane_sums(const std::array<Pack<Real>, Count>& packs) {
  if constexpr (Width == 1) {
    std::array<Real, Count * lanes<Real>> sums{};
    std::memcpy(sums.data(), packs.data(), sizeof sums);
    return sums;
  } else {
    std::array<Pack<Real>, (Count + 1) / 2> folded{};
    [&]<std::size_t... Lane> [[gnu::always_inline]] (std::index_sequence<Lane...>) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < folded.size(); ++i) {
        const auto left = packs[2 * i];
        const auto right = packs[(2 * i) + 1 < Count ? (2 * i) + 1 : 2 * i];
        folded[i] = __builtin_shufflevector(left, right, (2 * Lane)...) +
                    __builtin_shufflevector(left, right, ((2 * Lane) + 1)...);
      }
    }(std::make_index_sequence<lanes<Real>>{});
    return lane_sums<Real, (Count + 1) / 2, Width / 2>(folded);
  }
}

}  // namespace fewdim::detail
