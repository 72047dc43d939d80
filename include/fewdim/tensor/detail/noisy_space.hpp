#pragma once

/// The rank and the column space of a flattening that holds noise, from its singular values.

#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/tensor/detail/column_space.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <optional>
#include <utility>

namespace fewdim::detail {

/// The leading singular triples of a flattening F of norm 1.
template <std::floating_point Real>
class LeadingSpectrum {
 public:
  /// At least `width` of them, by subspace iteration, or all where that is no dearer.
  LeadingSpectrum(const Matrix<Real>& flat, Index width, TensorProblem<Real>& problem)
      : rows_(flat.rows()), cols_(flat.cols()), floor_(problem.rounding) {
    Matrix<Real> right;
    if (3 * width < cols_) {
      right = problem.random.template gaussian<Real>(cols_, width);
      for (int round = 0; round < 2; ++round) {
        const Matrix<Real> left = orthonormalised(multiply<Real>(flat, right));
        right = orthonormalised(multiply<Real, Transposed::left>(flat, left));
      }
      const Matrix<Real> image = multiply<Real>(flat, right);
      Matrix<Real> rest = flat;
      multiply_add<Real, Transposed::right>(rest, -1, image, right);
      beyond_ = rest.squaredNorm();
      right = multiply<Real>(right, spectrum(multiply<Real, Transposed::left>(image, image)).vectors);
    } else {  // At even order F is symmetric, and need not be squared.
      right = spectrum(problem.order % 2 == 0 ? flat : multiply<Real, Transposed::left>(flat, flat)).vectors;
    }
    const Matrix<Real> image = multiply<Real>(flat, right);
    const Vector<Real> lengths = column_dots(image, image).cwiseSqrt();
    const auto order = falling_order(lengths);
    stacked_.resize(rows_ + cols_, right.cols());
    stacked_.topRows(rows_) = chosen_columns(image, order);
    stacked_.bottomRows(cols_) = chosen_columns(right, order);
    values_ = chosen_columns<Real>(lengths.transpose(), order).transpose();
  }

  /// The rank up to `most` after which the values clearly fall: the last of the wide gaps, or else the widest.
  [[nodiscard]] std::optional<Index> gap(Index most) const {
    constexpr Real wide = 5;
    constexpr Real odds = 1e4;
    std::optional<Index> found;
    for (Index rank = 1; rank <= std::min(most, values_.size() - 1); ++rank) {
      if (falls_after(rank, odds) && (!found || ratio(rank) > std::min(wide, ratio(*found)))) found = rank;
    }
    return found;
  }

  /// Whether all that follows `rank` looks like even noise, whose largest singular value is about twice the typical.
  /// Values that keep falling steadily are components too, unless a wide gap parts them from the rest.
  [[nodiscard]] bool level_after(Index rank) const {
    const Real mean = std::max(tail(rank) / std::sqrt(static_cast<Real>(cols_ - rank)), floor_);
    const Real median = value((rank + cols_ - 1) / 2);
    return value(rank) < 4 * mean && (ratio(rank) > 2 || value(rank) < 6 * median);
  }

  /// The rank up to `most` at which the values sink into faint noise. Weights over many decades leave no gap there.
  [[nodiscard]] std::optional<Index> foot(Index most) const {
    constexpr Real faint = 0.003;  // stronger noise looks like the last components of a rank beyond reach
    for (Index rank = 1; rank <= std::min(most, values_.size() - 1); ++rank) {
      if (noise(rank) < faint && level_after(rank)) return rank;
    }
    return std::nullopt;
  }

  /// The rank up to `most` that the values show, if any.
  [[nodiscard]] std::optional<Index> rank(Index most) const {
    const auto found = gap(most);
    if (found && level_after(*found)) return found;
    const auto sunk = foot(most);
    return sunk > found ? sunk : found;
  }

  /// The rank to search at, given the caller's bound. A rank below the bound counts only if the values show none at the
  /// bound, and its gap is wider than their whole fall from there to the bound: otherwise weak components lie between.
  [[nodiscard]] Index rank_for(std::optional<Index> bound, Index reach) const {
    constexpr Real odds = 30;  // the caller's word needs little support
    const auto found = rank(reach);
    Index chosen = std::min(found.value_or(reach), values_.size());
    if (const Index most = std::min({bound.value_or(0), reach, values_.size()}); most > 0) {
      const auto weak_between = [&] { return falls_after(most, odds) || ratio(chosen) < value(chosen) / value(most); };
      if (!found || (chosen < most && weak_between())) chosen = most;
    }
    while (chosen > 1 && values_(chosen - 1) <= floor_) --chosen;
    return chosen;
  }

  [[nodiscard]] ColumnSpace<Real> space(Index rank, Evidence evidence) const {
    Matrix<Real> stacked = stacked_.leftCols(rank);
    // Scales the columns to length 1, and mends the angles that an inexact spectrum leaves between them.
    const Cholesky<Real> gram(multiply<Real, Transposed::left>(stacked.topRows(rows_), stacked.topRows(rows_)));
    return {.stacked = multiply<Real>(stacked, gram.inverse_root(rank)),
            .height = rows_,
            .evidence = noise(rank) <= most_noise ? evidence : Evidence::none,
            .noise = noise(rank),
            .leak = 1 / ratio(rank)};
  }

 private:
  /// Beyond this share of the tensor, what is left over is more likely to be components than noise.
  static constexpr Real most_noise = 0.25;

  /// Counts from 0. Those past the last that is known are taken to be as large as it, or rounding if F has no more.
  [[nodiscard]] Real value(Index index) const {
    return index < cols_ ? std::max(values_(std::min(index, values_.size() - 1)), floor_) : floor_;
  }
  [[nodiscard]] Real ratio(Index rank) const { return value(rank - 1) / value(rank); }

  /// Whether chance would give such a fall less than once in `odds`: a ratio g before the last t values once in g^t.
  [[nodiscard]] bool falls_after(Index rank, Real odds) const {
    constexpr Real narrowest = 1.25;
    return rank < cols_ && noise(rank) <= most_noise &&
           ratio(rank) >= std::max(narrowest, std::pow(odds, 1 / static_cast<Real>(cols_ - rank)));
  }

  [[nodiscard]] Real tail(Index rank) const {
    return std::sqrt(beyond_ + values_.tail(values_.size() - rank).squaredNorm());
  }

  /// The tail holds only the share of the noise that lies outside both the column space and the row space.
  [[nodiscard]] Real noise(Index rank) const {
    if (rank >= cols_) return 0;
    return tail(rank) *
           std::sqrt(static_cast<Real>(rows_ * cols_) / static_cast<Real>((rows_ - rank) * (cols_ - rank)));
  }

  Index rows_;
  Index cols_;
  Real floor_;            ///< Values below it are rounding.
  Real beyond_ = 0;       ///< The sum of the squared values that are not known.
  Vector<Real> values_;   ///< Falling.
  Matrix<Real> stacked_;  ///< F V on top of V.
};

/// Widens the spectrum until the rank shows in it. No rank above `reach` can be decomposed.
template <std::floating_point Real>
ColumnSpace<Real> noisy_column_space(const Matrix<Real>& flat, Index reach, TensorProblem<Real>& problem) {
  constexpr Index spare = 32;  // triples past the rank, which speed up the iteration
  const auto bound = problem.rank;
  for (Index width = std::min(bound.value_or(spare), reach) + spare;; width *= 2) {
    const LeadingSpectrum<Real> leading(flat, width, problem);
    const auto gap = leading.gap(reach);
    const bool found = gap && (gap == bound || leading.level_after(*gap));
    if (found || 3 * width >= flat.cols() || (bound && width / 4 > *bound + spare)) {
      const Index rank = leading.rank_for(bound, reach);
      if ((rank == gap && found) || rank == bound || rank == flat.cols()) return leading.space(rank, Evidence::noisy);
      return leading.space(rank, rank <= leading.rank(reach) ? Evidence::fading : Evidence::none);
    }
  }
}

}  // namespace fewdim::detail
