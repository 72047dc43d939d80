#pragma once

/// How well a fit will predict rows that it has not seen.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace fewdim::detail {

/// In the standardised units of the response, and without its outliers.
template <std::floating_point Real>
struct Errors {
  Real mean = 0;  ///< Of the response.
  Real deviation = 0;
  Real training = 0;  ///< As shares of its variance, like the next two.
  Real left_out = 0;  ///< Of leaving each row out in turn, to first order.
  Real expected = 0;
};

/// Leaving a row out does not undo the search that it helped to steer, which matters as the degrees of freedom approach
/// the rows. The evidence does count the search: it gives the mean log error of predicting each row from those before
/// it.
template <std::floating_point Real>
Real allow_for_search(const Dataset<Real>& data, const Outcome<Real>& outcome, Real left_out) {
  constexpr Real by_chance = 0.3;  // nats, from learning the relevance of an input that has none
  constexpr Real whole_say = 0.8;  // degrees of freedom for each row
  if (!outcome.evidence || !(left_out > 0)) return left_out;
  const Real gain = *outcome.evidence - (by_chance * std::min<Real>(Real(data.cols()) / data.count, 1));
  const Real in_sequence = std::exp(-2 * std::max<Real>(gain, 0));
  const Real say = std::min<Real>(outcome.degrees_of_freedom / data.count / whole_say, 1);
  return left_out * std::pow(std::max<Real>(in_sequence / left_out, 1), say);
}

/// The rows' weights, but zero for cells such as -9999: outliers whose responses a wide gap parts from those of the
/// other rows. Of any other outlier, the model may be what is wrong.
template <std::floating_point Real>
Vector<Real> credible_weights(const Dataset<Real>& data, const Estimate<Real>& estimate) {
  constexpr Real widest_gap = 1;  // of the range so far
  constexpr int most_rounds = 32;
  constexpr Real unbounded = std::numeric_limits<Real>::infinity();
  Vector<Real> result = estimate.root_weights;
  Real reach = 0;
  for (int round = 0; round < most_rounds; ++round) {
    Vector<Real> range = Vector<Real>::Constant(2, -unbounded);
    for (Index i = 0; i < data.rows(); ++i) {
      if (result(i) == 0) continue;
      range(0) = std::max(range(0), data.y(i));
      range(1) = std::max(range(1), -data.y(i));
    }
    range = data.sum().combined(range, 2);
    // Where the other rows show nothing, the outliers are all that there is to explain.
    if (estimate.rank() == 0 || range.sum() == 0) return data.weights;
    if (std::exchange(reach, range.sum()) == range.sum()) break;
    range.array() += widest_gap * reach;
    result = (data.y.array() > range(0) || -data.y.array() > range(1)).select(0, data.weights);
  }
  return result;
}

template <std::floating_point Real>
Errors<Real> measure_errors(const Dataset<Real>& data, const Outcome<Real>& outcome) {
  const Estimate<Real>& estimate = outcome.estimate;
  const Vector<Real> weights = credible_weights(data, estimate);
  Vector<Real> sums = Vector<Real>::Zero(5);
  for (Index i = 0; i < data.rows(); ++i) {
    const Real y = data.y(i);
    const Real weight = weights(i);
    if (weight == 0) continue;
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
  if (!(variation > 0)) return {.mean = sums(1) / sums(0)};
  return {.mean = sums(1) / sums(0),
          .deviation = std::sqrt(variation / sums(0)),
          .training = sums(3) / variation,
          .left_out = sums(4) / variation,
          .expected = allow_for_search(data, outcome, sums(4) / variation)};
}

}  // namespace fewdim::detail
