#pragma once

/// Rows that a robust fit set aside may be no errors, but a regime of their own, as where a response is flat up to a
/// threshold. The inputs then predict them.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/fit/errors.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/measure.hpp>
#include <fewdim/detail/search/shape.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <optional>
#include <utility>

namespace fewdim::detail {

/// `data` with these weights, and with every row taken at its word.
template <std::floating_point Real>
Dataset<Real> taken_at_word(Dataset<Real> data, Vector<Real> weights) {
  data.count = normalise_weights(data.sum(), weights);
  data.weights = std::move(weights);
  data.has_outliers = false;
  return data;
}

/// Returns `robust`, unless `fit`, with no row set aside, predicts held-out rows far better. The evidence would add
/// directions that learn a regime's few rows by heart, so the held-out rows choose the rank too.
template <std::floating_point Real, std::invocable<const Dataset<Real>&, Shape> Fit>
Outcome<Real> reconsider_outliers(const Dataset<Real>& data, Shape shape, Outcome<Real> robust, Fit fit) {
  constexpr Real least_outliers = 6;  // some to learn from, and some to judge by
  constexpr Index held_out_every = 3;
  constexpr Real far_better = 0.7;
  constexpr Real many_outliers = 50;  // with fewer, a degree above 4 learns them by heart too

  const Vector<Real>& kept = robust.estimate.root_weights;
  const auto is_outlier = kept.array() == 0;
  if (data.sum().total(Real((is_outlier && data.weights.array() > 0).count())) < least_outliers) return robust;
  const Vector<Real> credible = credible_weights(data, robust.estimate);
  const Vector<Real> squares = credible.cwiseProduct(robust.estimate.residual.cwiseAbs2());
  Vector<Real> sums(3);
  sums << Real((is_outlier && credible.array() > 0).count()), (kept.array() > 0).select(squares, 0).sum(),
      squares.sum();
  sums = data.sum().combined(sums);
  // Even a fit that explained every outlier must have room to be far better.
  if (sums(0) < least_outliers || sums(1) > far_better * far_better * sums(2)) return robust;

  Vector<Real> held_out = Vector<Real>::Zero(data.rows());
  for (Index i = 0, outliers = 0, others = 0; i < data.rows(); ++i) {
    if (credible(i) > 0 && ++(kept(i) > 0 ? others : outliers) % held_out_every == 0) held_out(i) = credible(i);
  }
  // Far out a polynomial can be wild, which its model guards against, so no one row may decide.
  const Real worst = data.sum().largest(data.rows() > 0 ? squares.maxCoeff() : 0);
  const auto held_out_error = [&](const Outcome<Real>& outcome) {
    return data.sum().total(held_out.cwiseProduct(outcome.estimate.residual.cwiseAbs2()).cwiseMin(worst).sum());
  };
  const Dataset<Real> seen = taken_at_word<Real>(data, credible - held_out);
  const Index most_rank = shape.most_rank(data.cols());
  const Index needed = robust.estimate.rank();
  shape.most_noisy_degree = sums(0) < many_outliers ? 4 : 6;
  std::optional<Shape> chosen;
  Real least = held_out_error(robust);
  for (Index rank = shape.rank.value_or(1); rank <= most_rank; ++rank) {
    shape.rank = rank;
    const Real error = held_out_error(fit(seen, shape));
    if (error < far_better * least) {
      chosen = shape;
      least = error;
    } else if (rank > needed) {
      break;
    }
  }
  return chosen ? fit(taken_at_word(data, credible), *chosen) : std::move(robust);
}

}  // namespace fewdim::detail
