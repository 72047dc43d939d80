#pragma once

#include <fewdim/hermite.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// The rank and degree that the caller fixed, if any.
struct Shape {
  static constexpr Index most_chosen_rank = 8;
  static constexpr Index most_exact_degree = 16;
  static constexpr Index most_exact_degree_on_levels = 4;

  std::optional<Index> rank;
  std::optional<Index> degree;
  /// Inputs with few levels let the wrong model fit exactly: one direction can hold several of them, for a high degree
  /// to tell apart, and terms such as x^2 - 1 vanish on every row.
  bool few_levels = false;
  Index most_noisy_degree = 12;  ///< Higher ones gained nothing on real tables.

  [[nodiscard]] bool fixed() const { return rank && degree; }

  [[nodiscard]] Index most_rank(Index inputs) const {
    return std::min(inputs, rank.value_or(degree == 1 ? 1 : most_chosen_rank));
  }
};

/// Keeps the best score of each rank and degree, in order.
inline void note_candidate(std::vector<Candidate>& candidates, Candidate tried) {
  const auto key = [](const Candidate& candidate) { return std::pair(candidate.rank, candidate.degree); };
  const auto at = std::ranges::lower_bound(candidates, key(tried), {}, key);
  if (at != candidates.end() && key(*at) == key(tried)) {
    at->score = std::min(at->score, tried.score);
  } else {
    candidates.insert(at, tried);
  }
}

}  // namespace fewdim::detail
