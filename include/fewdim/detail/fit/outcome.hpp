#pragma once

/// From an estimate to what the caller gets: the model in the caller's units, its error bars, and the summary.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/fit/call.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/model.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// A finished estimate. Outliers have a weight of zero, and the other rows the caller's.
template <std::floating_point Real>
struct Outcome {
  Estimate<Real> estimate;
  Termination termination = Termination::converged;
  bool exact = false;
  bool agreed = false;  ///< Two starts led here, or the caller's own.
  Penalty<Real> penalty{};
  Real degrees_of_freedom = 0;
  Vector<Real> leverage{};  ///< Of each row. Empty: the same for all.
  Real rows_seen = 0;       ///< Above the rows of the dataset, where a sampler gave more that were not kept.
  std::vector<Candidate> candidates{};

  [[nodiscard]] Real own_share(const Dataset<Real>& data, Index row) const {
    constexpr Real most = 0.95;
    return std::min(most, leverage.size() > 0 ? leverage(row) : degrees_of_freedom / std::max(rows_seen, data.count));
  }
};

/// Sets the errors of `summary`, and its outliers. The expected error is that of leaving each row out in turn, to
/// first order. An outlier counts in it unless its response lies far outside those of the other rows: the model may
/// be what is wrong.
template <std::floating_point Real>
std::pair<Real, Real> measure_errors(const Dataset<Real>& data, const Outcome<Real>& outcome, Summary& summary) {
  const Estimate<Real>& estimate = outcome.estimate;
  Vector<Real> range = Vector<Real>::Zero(2);
  for (Index i = 0; i < data.rows(); ++i) {
    if (estimate.root_weights(i) > 0) {
      range(0) = std::max(range(0), data.y(i));
      range(1) = std::max(range(1), -data.y(i));
    } else if (data.weights(i) > 0) {
      summary.outliers.push_back(i);
    }
  }
  range = data.sum().combined(range, 2);
  const Real margin = (range(0) + range(1)) / 2;

  Vector<Real> sums = Vector<Real>::Zero(5);
  for (Index i = 0; i < data.rows(); ++i) {
    const Real y = data.y(i);
    if (y > range(0) + margin || -y > range(1) + margin) continue;
    const Real weight = data.weights(i);
    const Real square = weight * estimate.residual(i) * estimate.residual(i);
    const Real left = estimate.root_weights(i) > 0 ? 1 - outcome.own_share(data, i) : 1;
    sums(0) += weight;
    sums(1) += weight * y;
    sums(2) += weight * y * y;
    sums(3) += square;
    sums(4) += square / (left * left);
  }
  sums = data.sum().combined(sums);
  const Real variation = sums(2) - (sums(1) * sums(1) / sums(0));
  summary.training_error = variation > 0 ? static_cast<double>(sums(3) / variation) : 0;
  summary.expected_error = variation > 0 ? static_cast<double>(sums(4) / variation) : 0;
  return {sums(1) / sums(0), std::sqrt(std::max<Real>(variation, 0) / sums(0))};
}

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
Matrix<Real> doubts_of(const ModelParts<Real>& parts, Real mean, Real deviation) {
  constexpr Index draws = 7;  // with the polynomial itself, two tiles of the thin product
  constexpr Real of_deviation = 0.25;
  constexpr Real of_noise = 2;
  constexpr Real of_itself = 0.05;  // a polynomial that is known better than this may be followed as far as one likes
  const Uncertainty<Real>& spread = parts.uncertainty;
  const Real limit = std::max(of_deviation * deviation, of_noise * spread.noise);
  if (spread.coefficients.size() == 0 || !(limit > 0)) return {};
  Vector<Real> itself = parts.coefficients;
  itself(0) -= mean;
  itself *= of_itself / limit;
  Matrix<Real> errors = product<Real>(spread.coefficients, Random().gaussian<Real>(itself.size(), draws));
  errors /= limit * std::sqrt(Real{draws});
  return side_by_side<Real>(itself, errors);
}

/// Adds directions on which the polynomial does not depend, where the caller asked for more than the data show.
template <std::floating_point Real>
void pad_to_rank(const Dataset<Real>& data, Index rank, ModelParts<Real>& parts) {
  const Index found = parts.frame.cols();
  if (found >= rank) return;
  const Matrix<Real> all = completed(orthonormalised(data.whitening.to_white(parts.frame)), rank);
  parts.frame = side_by_side<Real>(parts.frame, data.whitening.from_white(all.rightCols(rank - found)));
  std::vector<Exponents> terms;
  for (Index m = 0; m < parts.basis.size(); ++m) {
    terms.emplace_back(std::from_range, parts.basis.term(m)).resize(static_cast<std::size_t>(rank));
  }
  parts.basis = HermiteBasis<Real>(std::move(terms));
  if (Matrix<Real>& spread = parts.uncertainty.directions; spread.size() > 0) {
    Matrix<Real> wider = Matrix<Real>::Zero(rank, rank);
    for (Index j = 0; j < found; ++j) std::copy_n(&spread(0, j), found, &wider(0, j));
    spread = std::move(wider);
  }
}

/// `rank` and `degree` are the least that the model reports.
template <std::floating_point Real>
ModelParts<Real> model_parts(const Dataset<Real>& data, Outcome<Real> outcome, std::pair<Real, Real> response,
                             Index rank, Index degree) {
  const Real noise = data.scale * calibrated_noise(data, outcome);
  Uncertainty<Real> spread = outcome.exact ? Uncertainty<Real>{} : unit_uncertainty(data, outcome);
  spread.noise = noise;
  spread.coefficients *= noise;
  if (spread.directions.size() > 0) spread.directions *= noise / data.scale;

  Estimate<Real>& estimate = outcome.estimate;
  estimate.coefficients *= data.scale;
  estimate.coefficients(0) += data.centre;
  ModelParts<Real> parts{.inputs = data.inputs,
                         .frame = std::move(estimate.frame),
                         .basis = estimate.basis,
                         .coefficients = std::move(estimate.coefficients),
                         .degree = std::max(degree, estimate.degree()),
                         .uncertainty = std::move(spread)};
  const auto [mean, deviation] = response;
  if (parts.basis.degree() > 1)
    parts.uncertainty.doubts = doubts_of(parts, data.centre + (data.scale * mean), data.scale * deviation);
  pad_to_rank(data, std::min(rank, data.cols()), parts);
  parts.frame = data.table.units().expand(parts.frame, false);
  return parts;
}

template <std::floating_point Real>
struct Fitted {
  ModelParts<Real> parts;
  Summary summary;
};

template <std::floating_point Real>
Fitted<Real> report(const Dataset<Real>& data, Outcome<Real> outcome, const Call<Real>& call) {
  const Options& options = call.options;
  const Index rank = options.rank.value_or(options.start.cols());
  const Index degree = options.degree.value_or(0);
  Summary summary;
  summary.termination = call.monitor.termination(outcome.termination);
  summary.iterations = call.monitor.iterations();
  summary.samples_used = call.monitor.samples_used();
  summary.degrees_of_freedom = static_cast<double>(outcome.degrees_of_freedom);
  summary.candidates = std::move(outcome.candidates);
  summary.collinear_inputs = data.collinear;
  for (Index i = 0; i < data.inputs.deviation.size(); ++i) {
    if (data.inputs.deviation(i) == 0) summary.constant_inputs.push_back(i);
  }
  const Real asked = static_cast<Real>(unknown_count(data.cols(), std::min(rank, data.cols()), degree));
  summary.short_table =
      std::max(outcome.rows_seen, data.count) < std::max({outcome.estimate.unknowns(), asked, Real(data.cols())});
  const auto response = measure_errors(data, outcome, summary);
  return {.parts = model_parts(data, std::move(outcome), response, rank, degree), .summary = std::move(summary)};
}

}  // namespace fewdim::detail
