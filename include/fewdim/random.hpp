#pragma once

#include <fewdim/types.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <utility>

namespace fewdim {

inline constexpr std::uint64_t default_seed = 2020;

/// Random numbers that are the same under every standard library, which those of its distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed = default_seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Uniform on 0, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Standard normal, by Marsaglia's polar method, which gives two at a time.
  double normal() {
    if (const auto spare = std::exchange(spare_, std::nullopt)) return *spare;
    while (true) {
      const double u = (2 * uniform()) - 1;
      const double v = (2 * uniform()) - 1;
      const double square = (u * u) + (v * v);
      if (square >= 1 || square == 0) continue;
      const double factor = std::sqrt(-2 * std::log(square) / square);
      spare_ = v * factor;
      return u * factor;
    }
  }

  /// A matrix of independent standard normal entries.
  template <std::floating_point Scalar>
  Matrix<Scalar> gaussian(Index rows, Index cols) {
    Matrix<Scalar> result(rows, cols);
    for (Index i = 0; i < result.size(); ++i) result(i) = static_cast<Scalar>(normal());
    return result;
  }

  void shuffle(std::span<Index> items) {
    for (auto left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[static_cast<std::size_t>(below(static_cast<Index>(left)))]);
    }
  }

 private:
  std::mt19937_64 engine_;
  std::optional<double> spare_;
};

}  // namespace fewdim
