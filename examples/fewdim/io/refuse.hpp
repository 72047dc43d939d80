#pragma once

/// How the program turns down bad input, and the sizes past which it does.

#include <cstddef>
#include <format>
#include <stdexcept>
#include <utility>

namespace fewdim::program {

using Index = std::ptrdiff_t;  // Eigen's, which the readers have no other reason to include.

/// Throws what the library throws for bad arguments, so that `main` treats both alike.
template <typename... Args>
[[noreturn]] void refuse(std::format_string<Args...> cause, Args&&... args) {
  throw std::invalid_argument(std::format(cause, std::forward<Args>(args)...));
}

/// The limits of docs/files.md.
namespace limit {
inline constexpr Index columns = 100'000;
inline constexpr std::size_t row_bytes = 16'000'000;
// These three bound what `fit` holds in memory. `predict` streams, and is free of them.
inline constexpr Index rows = 200'000'000;
inline constexpr std::size_t text_bytes = 16'000'000'000;
inline constexpr std::size_t text_numbers = 1'000'000'000;
}  // namespace limit

}  // namespace fewdim::program
