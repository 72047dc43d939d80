#pragma once

/// The uncertainty that a model carries.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/histogram.hpp>
#include <fewdim/detail/orthonormal.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/model.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>

namespace fewdim::detail {

/// The deviation of the noise that gives 95 % of the residuals an interval that holds them, whatever their tails.
template <std::floating_point Real>
Real calibrated_noise(const Dataset<Real>& data, const Outcome<Real>& outcome) {
  constexpr double covered = 0.95;
  constexpr Real normal_bound = 1.96;
  const Estimate<Real>& estimate = outcome.estimate;
  Vector<Real> sizes = estimate.residual.cwiseProduct(estimate.root_weights).cwiseAbs();
  for (Index i = 0; i < data.rows(); ++i) sizes(i) /= std::sqrt(1 - outcome.own_share(data, i));
  const Real spare = std::max<Real>(std::max(outcome.rows_seen, data.count) - outcome.degrees_of_freedom, 1);
  const Real student = 1 + (3 / spare);  // the deviation itself is uncertain where few rows are spare
  return student * Histogram<Real>(data.sum(), sizes, estimate.root_weights).quantile(covered) / normal_bound;
}

/// For a noise of 1, from the block-diagonal stand-in for the normal matrix.
template <std::floating_point Real>
Uncertainty<Real> unit_uncertainty(const Dataset<Real>& data, Outcome<Real>& outcome) {
  Estimate<Real>& estimate = outcome.estimate;
  const Index n = data.cols();
  const Index r = estimate.rank();
  const Real seen = std::max(outcome.rows_seen, data.count);
  if (estimate.gram.size() == 0) estimate.correlate(data);
  Uncertainty<Real> result{.noise = 1,
                           .coefficients = estimate.factor_terms(outcome.penalty).inverse_root(estimate.basis.size())};
  result.coefficients *= std::sqrt(data.count / seen);
  if (r == 0 || r == n) return result;

  const auto information = estimate.information(data);
  const Real spare = std::max<Real>(seen - outcome.degrees_of_freedom, 1) / data.count;
  Vector<Real> shares = Vector<Real>::Zero(n);
  result.directions = information.vectors;
  for (Index j = 0; j < r; ++j) {
    const Real value = spare * std::max(information.values(j), Real{0});
    Real variance = 0;
    for (Index i = 0; i < n; ++i) {
      const Real own = 1 / (value + (outcome.penalty.flat() ? 1 : outcome.penalty.inputs(i)));
      shares(i) += value * own;
      variance += own;
    }
    result.directions.col(j) *= std::sqrt(variance / Real(n));
  }
  const Matrix<Real> within = orthonormalised(data.whitening.to_white(estimate.frame));
  if (data.whitening.correlated() && data.whitening.factor() != nullptr) {
    const Matrix<Real> root = data.whitening.factor()->inverse_root(n);
    const Matrix<Real> across = root - product<Real>(product<Real>(root, within), transposed<Real>(within));
    result.inputs =
        data.table.units().expand(transposed<Real>(data.table.units().expand(transposed<Real>(across), false)), false);
  } else {
    shares.array() *= Real(n) / std::max(shares.sum(), epsilon<Real>) * (1 - row_squares<Real>(within).array()).max(0);
    result.inputs = data.table.units().expand(Vector<Real>(shares.cwiseSqrt()), false);
  }
  return result;
}

/// The polynomial is in doubt where its own standard error is large beside the spread of y, the noise and its own size.
/// A few random draws of its error stand in for that standard error, which would cost M^2 for each prediction.
template <std::floating_point Real>
Matrix<Real> doubts_of(const ModelParts<Real>& parts, Real mean, Real deviation, bool degree_given) {
  constexpr Index draws = 7;  // with the polynomial itself, two tiles of the thin product
  constexpr Real of_deviation = 0.25;
  constexpr Real of_noise = 2;
  constexpr Real of_itself = 0.05;  // a polynomial that is known better than this may be followed as far as one likes,
  constexpr Index most_literal_degree = 5;  // unless the search went past this, as it does for what is no polynomial
  const Uncertainty<Real>& spread = parts.uncertainty;
  const Real limit = std::max(of_deviation * deviation, of_noise * spread.noise);
  if (spread.coefficients.size() == 0 || !(limit > 0)) return {};
  Vector<Real> itself = parts.coefficients;
  itself(0) -= mean;
  itself *= degree_given || parts.degree <= most_literal_degree ? of_itself / limit : 0;
  Matrix<Real> errors = product<Real>(spread.coefficients, Random().gaussian<Real>(itself.size(), draws));
  errors /= limit * std::sqrt(Real{draws});
  return side_by_side<Real>(itself, errors);
}

}  // namespace fewdim::detail
