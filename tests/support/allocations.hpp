#pragma once

#include <cstddef>

/// The calls that the test program has made to malloc, calloc, realloc and new on this thread.
struct Allocations {
  std::size_t count = 0;
  std::size_t largest = 0;  ///< In bytes.

  static Allocations& so_far();

  static Allocations during(const auto& work) {
    so_far() = {};
    work();
    return so_far();
  }
};
