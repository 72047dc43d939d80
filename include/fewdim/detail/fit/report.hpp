#pragma once

/// From an outcome to what the caller gets: the model in the caller's units, and the summary.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/fit/call.hpp>
#include <fewdim/detail/fit/error_bars.hpp>
#include <fewdim/detail/fit/errors.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/fit/strength.hpp>
#include <fewdim/detail/orthonormal.hpp>
#include <fewdim/model.hpp>
#include <fewdim/ridge.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fewdim::detail {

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
  for (Matrix<Real>* square : {&parts.uncertainty.directions, &parts.strength}) {
    if (square->size() == 0) continue;
    Matrix<Real> wider = Matrix<Real>::Zero(rank, rank);
    for (Index j = 0; j < found; ++j) std::copy_n(&(*square)(0, j), found, &wider(0, j));
    *square = std::move(wider);
  }
}

/// `rank` and `degree` are the least that the model reports.
template <std::floating_point Real>
ModelParts<Real> model_parts(const Dataset<Real>& data, Outcome<Real> outcome, const Errors<Real>& errors, Index rank,
                             Index degree) {
  const Real widening = errors.left_out > 0 ? std::sqrt(errors.expected / errors.left_out) : 1;
  const Real noise = data.scale * widening * calibrated_noise(data, outcome);
  Uncertainty<Real> spread = outcome.exact ? Uncertainty<Real>{} : unit_uncertainty(data, outcome);
  spread.noise = noise;
  spread.coefficients *= noise;
  if (spread.directions.size() > 0) spread.directions *= noise / data.scale;

  Estimate<Real>& estimate = outcome.estimate;
  Matrix<Real> strength = strength_of(data, estimate, errors.deviation);
  estimate.coefficients *= data.scale;
  estimate.coefficients(0) += data.centre;
  ModelParts<Real> parts{.inputs = data.inputs,
                         .frame = std::move(estimate.frame),
                         .basis = estimate.basis,
                         .coefficients = std::move(estimate.coefficients),
                         .degree = std::max(degree, estimate.degree()),
                         .uncertainty = std::move(spread),
                         .strength = std::move(strength)};
  if (parts.basis.degree() > 1)
    parts.uncertainty.doubts =
        doubts_of(parts, data.centre + (data.scale * errors.mean), data.scale * errors.deviation, degree > 0);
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
  for (Index i = 0; i < data.rows(); ++i) {
    if (outcome.estimate.root_weights(i) == 0 && data.weights(i) > 0) summary.outliers.push_back(i);
  }
  const Errors<Real> errors = measure_errors(data, outcome);
  summary.training_error = static_cast<double>(errors.training);
  summary.expected_error = static_cast<double>(errors.expected);
  return {.parts = model_parts(data, std::move(outcome), errors, rank, degree), .summary = std::move(summary)};
}

}  // namespace fewdim::detail
